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


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} has no JSON form")


_encode = _accelerators.make_encoder(None, _refuse, _json.encode_basestring_ascii, None, ":", ",", False, False, False)
