"""`tomllib`, with the line of each key and each mistake."""

import re
import tomllib
from collections.abc import Iterator

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_KEY = re.compile(r"""\s*(?:[\w"'-]+\s*\.\s*)*["']?([\w-]+)["']?\s*=""")
_HINTS = {
    "Invalid value": "text needs quotes, and true and false are in lower case",
    "Expected newline or end of document after a statement": 'text needs quotes, as in "2G"',
    "Expected '=' after a key in a key/value pair": "write NAME = value",
}


class TomlError(ValueError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def located_values(text: str) -> list[tuple[str, object, int, str]]:
    """Each key with its value, line and table. The line is 0 where it cannot be told."""
    lines = text.split("\n")
    keys = {number: found[1] for number, line in enumerate(lines, 1) if (found := _KEY.match(line[:200]))}
    try:
        values = list(_flat(tomllib.loads(text), ""))
    except tomllib.TOMLDecodeError as error:
        position = _POSITION.search(str(error))
        line = int(position[1]) if position and position[1] else text.rstrip().count("\n") + 1
        raise TomlError(_explain(_POSITION.sub("", str(error)), keys.get(line)), line) from None
    except (ValueError, RecursionError):
        raise TomlError("a value is too long or too deeply nested", 0) from None
    numbers: dict[str, list[int]] = {}
    for number, key in reversed(keys.items()):
        numbers.setdefault(key, []).append(number)
    return [(key, value, (numbers.get(key) or [0]).pop(), table) for key, value, table in values]


def _explain(message: str, key: str | None) -> str:
    if key and message == "Cannot overwrite a value":
        return f"{key} is set twice"
    where = f" at {key}" if key else ""
    return f"this is not valid TOML{where} ({_HINTS.get(message) or message[:1].lower() + message[1:100]})"


def _flat(values: dict[str, object], table: str) -> Iterator[tuple[str, object, str]]:
    for key, value in values.items():
        tables = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
        # A setting that was given a table as its value is still that setting.
        is_setting = key.isupper() and "_" in key and not any(name.isupper() for one in tables for name in one)
        if tables and not is_setting:
            for one in tables:
                yield from _flat(one, f"{table}.{key}" if table else key)
        else:
            yield key, value, table
