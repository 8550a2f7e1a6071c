"""JSON through the standard library's own C parser, without `import json`, which also loads `re` and `enum`."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_accelerators: Any = _json


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(document: str | bytes) -> Any:
    """Like `json.loads`, but a BOM is fine and every bad document, however deep, raises ValueError."""
    if not document:  # Callers pass this for a file that is not there, which must not cost the import.
        raise ValueError("it is empty")
    try:
        text = document.decode() if isinstance(document, bytes) else document
        text = text.removeprefix("\ufeff").strip(" \t\r\n")
        value, end = _accelerators.make_scanner(_Defaults)(text, 0)
        if end == len(text):
            return value
    except (ValueError, StopIteration, SystemError, RecursionError):
        pass  # The full module reads UTF-16 and words the error.
    import json

    try:
        return json.loads(document.removeprefix("\ufeff") if isinstance(document, str) else document)
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None


def dumps(value: object) -> str:
    """One ASCII line with no spaces between tokens."""
    return "".join(_encode(value, 0))


def dumps_each(values: list[object]) -> list[str]:
    texts = "".join(_encoder("\n")(values, 0))[1:-1].split("\n")
    return texts if values and len(texts) == len(values) else list(map(dumps, values))  # Some are nested.


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _encoder(separator: str) -> Any:
    quote = _json.encode_basestring_ascii
    return _accelerators.make_encoder(None, _refuse, quote, None, ":", separator, False, False, False)


_encode = _encoder(",")
