"""Reading and checking an import file, all of it, before the store is touched."""

import io
import marshal
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from heimdall.base import fastjson
from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.base.text import shorten
from heimdall.memory import clock
from heimdall.memory.graph.write import MANUAL, PRUNED, predicate_name
from heimdall.memory.intake import MAX_INTEGER, clean_text, clean_value
from heimdall.memory.records import is_inferred
from heimdall.memory.schema.text_tables import BY_HAND, BY_NAME, DEFAULT_IMPACT
from heimdall.memory.transfer.layout import EXTRAS, FORMAT_VERSION, ID_COLUMNS, TABLES, TIMES, Row
from heimdall.memory.transfer.lines import bounded_lines
from heimdall.settings import DEFAULT_SESSION

MAX_LINE_CHARS = 32 << 20
MCP_SESSION = "mcp_memory"

_REPEATED_OFTEN = frozenset(("session_id", "category", "status", "type", "predicate"))
_DEFAULTS = {
    "session_id": DEFAULT_SESSION,
    "status": "ACTIVE",
    "type": "concept",
    "impact_score": DEFAULT_IMPACT,
    "source": BY_HAND,
}
_SOURCE_KINDS = (*BY_NAME, MANUAL, PRUNED)
# For each kind and key: its type, and whether a line must give it.
_FIELDS: dict[str, dict[str, tuple[type, bool]]] = {
    kind: {
        column.name: (
            column.type.python_type,
            not column.nullable and column.name not in {*TIMES, ID_COLUMNS.get(kind)},
        )
        for column in table.columns
    }
    | {name: (expected, False) for name, expected in EXTRAS.get(kind, {}).items()}
    for kind, table in TABLES.items()
}


class Name(Record):
    """An entity given by name where a line of ours gives an id."""

    text: str


class Spool:
    """Rows kept in an unnamed temporary file, so that a large import needs little memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115
        self.count = 0

    def add(self, row: Row) -> None:
        packed = marshal.dumps(row)
        self._file.write(len(packed).to_bytes(4) + packed)
        self.count += 1

    def drain(self) -> Iterator[Row]:
        with self._file as file:
            file.seek(0)
            while size := int.from_bytes(file.read(4)):
                yield marshal.loads(file.read(size))


class Staged:
    """A file's checked rows by kind. Each has every key of its kind, and `line`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows = {kind: Spool() for kind in TABLES}
        self.ignored_keys: set[str] = set()

    def drop_prompts(self) -> int:
        """Leave out interactions, and the preferences that quote them. Returns how many rows that was."""
        interactions, preferences = self.rows["interaction"], self.rows["preference"]
        self.rows["interaction"], self.rows["preference"] = Spool(), Spool()
        for row in preferences.drain():
            if not is_inferred(row["source"]):
                self.rows["preference"].add(row)
        return sum(1 for _ in interactions.drain()) + preferences.count - self.rows["preference"].count

    def bad_line(self, number: int, fault: object) -> HeimdallError:
        return HeimdallError(f"{self.name}, line {number}: {fault}; nothing was imported")


def stage(source: io.BufferedReader, name: str, advance: Callable[[int], None]) -> Staged:
    staged = Staged(name)
    for number, line in enumerate(bounded_lines(source, MAX_LINE_CHARS), 1):
        try:
            for record in _records(line):
                kind, row = _checked(record)
                staged.rows[kind].add(row | {"line": number})
                if len(staged.ignored_keys) < 10:
                    staged.ignored_keys |= record.keys() - row.keys() - {"kind", "format"}
        except (ValueError, HeimdallError) as error:
            raise staged.bad_line(number, str(error).removesuffix("; nothing was stored")) from None
        advance(len(line) + 1)
    return staged


def stage_rows(records: Iterable[Row], name: str) -> tuple[Staged, list[str]]:
    """For rows from a database, which nobody can correct: a bad one is named, and does not stop the others."""
    staged, refused = Staged(name), []
    for number, record in enumerate(records, 1):
        try:
            kind, row = _checked(record)
            staged.rows[kind].add(row | {"line": number})
        except (ValueError, HeimdallError) as error:
            refused.append(f"{name}, one {record['kind']}: {error}")
    return staged, refused


def _records(line: str) -> list[Row]:
    if len(line) > MAX_LINE_CHARS:
        raise ValueError(f"it is longer than the limit of {MAX_LINE_CHARS:,} characters")
    if not line.strip(" \t\r\n\ufeff\x1a"):
        return []
    try:
        line.encode()
        record = fastjson.loads(line)
    except UnicodeEncodeError:
        raise ValueError("it is not UTF-8") from None
    except ValueError as error:
        raise ValueError(f"it is not one JSON object on one line ({getattr(error, 'msg', error)})") from None
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    if "kind" in record:
        return [record]
    if isinstance(listed := record.get("records"), list) and all(isinstance(item, dict) for item in listed):
        return listed
    return _from_mcp_server(record)


def _from_mcp_server(record: Row) -> list[Row]:
    """The MCP reference memory server's lines. Each observation becomes an insight."""
    common = {"session_id": MCP_SESSION}
    line_type = str(record.get("type")).strip().lower()
    if line_type == "relation":
        source, predicate, target = (_name(record, key) for key in ("from", "relationType", "to"))
        edge: Row = {"kind": "relationship", "source_id": Name(source), "target_id": Name(target), **common}
        by_hand = [{"kind": MANUAL, "id": 0, **common}]
        return [edge | {"predicate": predicate_name(predicate), "sources": by_hand}]
    if line_type != "entity":
        raise ValueError(f"`kind` is missing ({', '.join(TABLES)}), and so is an MCP `type` of entity or relation")
    name = _name(record, "name")
    observations = [
        _value("observations", text, str, True)
        for text in _value("observations", record.get("observations"), list) or ()
    ]
    return [
        {"kind": "entity", "name": name, "type": record.get("entityType") or "concept", **common},
        *(
            {"kind": "insight", "category": "observation", "insight_text": f"{name}: {text}", **common}
            for text in observations
        ),
    ]


def _name(record: Row, key: str) -> str:
    name: str = _value(key, record.get(key), str, True)
    if not name.strip():
        raise ValueError(f"`{key}` is empty")
    return name


def _checked(record: Row) -> tuple[str, Row]:
    if record.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(f"its format is not {FORMAT_VERSION}, the one that this Heimdall reads")
    kind = str(record.get("kind")).strip().lower()
    if kind not in TABLES:
        raise ValueError(f"the kind {shorten(repr(record.get('kind')), 40)} is not one of {', '.join(TABLES)}")
    row: Row = {}
    for key, (expected, required) in _FIELDS[kind].items():
        is_left_out = key not in record or (required and record[key] is None)
        row[key] = _value(key, _DEFAULTS.get(key) if is_left_out else record[key], expected, required)
    if "value" in row:
        row["value"] = clean_value(row.get("key") or row.get("name", ""), row["value"])
    if row.get("sources"):
        row["sources"] = list(map(_source, row["sources"]))
    return kind, row


def _source(source: object) -> tuple[str, int, str]:
    if not isinstance(source, dict) or source.get("kind") not in _SOURCE_KINDS:
        raise ValueError(f"each of `sources` needs a kind of {', '.join(_SOURCE_KINDS)}")
    return (
        source["kind"],
        _value("id", source.get("id"), int, True),
        _value("session_id", source.get("session_id"), str, True),
    )


def _value(key: str, value: object, expected: type, required: bool = False) -> Any:
    if value is None or (key in TIMES and value == ""):
        if required:
            raise ValueError(f"`{key}` is missing")
        return None
    if isinstance(value, Name):
        return value.text
    if expected in (int, float):
        return _number(key, value, expected)
    if not isinstance(value, expected):
        raise ValueError(f"`{key}` must be {'text' if expected is str else 'a list'}")
    if not isinstance(value, str):
        return value
    if key in TIMES:
        try:
            return clock.normalise(value)
        except ValueError:
            raise ValueError(f"`{key}` is not an ISO 8601 time such as 2025-03-01T12:00:00") from None
    return (_cached_clean if key in _REPEATED_OFTEN and len(value) < 200 else clean_text)(value, f"`{key}`")


_cached_clean = lru_cache(maxsize=4096)(clean_text)


def _number(key: str, value: object, expected: type) -> float:
    try:
        if not isinstance(value, bool) and isinstance(value, int | float | str):
            if expected is float and math.isfinite(number := float(value)):
                return number
            if expected is int and float(value).is_integer() and abs(int(value)) <= MAX_INTEGER:
                return int(value)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"`{key}` must be a {'finite' if expected is float else 'whole'} number")
