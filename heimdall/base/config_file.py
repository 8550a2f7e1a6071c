"""Reading a TOML file of settings into keys, values and line numbers. Reading never raises."""

from __future__ import annotations

from heimdall.base.files import read_bytes
from heimdall.base.plain_toml import plain_pairs
from heimdall.base.record import Record
from heimdall.base.text import decode

_MAX_BYTES = 1 << 18


class Entry(Record):
    key: str  # as it is written
    value: object
    line: int
    table: str  # empty at the top level


class ConfigFile:
    """A broken file has a `fault` and no entries: half of a user's settings may be worse than none."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.entries: dict[str, Entry] = {}  # by the key in capitals, with its table in front if it is there twice
        self.fault = ""
        self.is_out_of_reach = False
        self._text: str | None = None

    def place(self, line: int) -> str:
        return f"{self.path}:{line}" if line else self.path

    def may_mention(self, word: str) -> bool:
        """Whether a broken file has this word outside its comments, or nobody can tell."""
        if self._text is None:
            return True
        lines = self._text.replace("\0", "").upper().splitlines()
        return any(word in line and not line.lstrip().startswith("#") for line in lines)

    def give_up(self) -> ConfigFile:
        self.fault, self.is_out_of_reach = f"{self.path} is on a mount that does not answer", True
        return self

    def read(self) -> ConfigFile:
        try:
            self._text = decode(read_bytes(self.path, _MAX_BYTES))
        except OSError as error:
            cause = "it is a link to nothing" if isinstance(error, FileNotFoundError) else error.strerror
            self.fault = f"{self.path} cannot be read ({cause})"
            return self
        pairs = plain_pairs(self._text)
        found = self._parse(self._text) if pairs is None else [Entry(key, *pairs[key], "") for key in pairs]
        for entry in sorted(found, key=lambda entry: bool(entry.table)):
            name = entry.key.upper()
            if name in self.entries and not entry.table:
                self.fault, self.entries = f"{self.place(entry.line)}: {name} is set twice", {}
                break
            self.entries[f"{entry.table}.{name}" if name in self.entries else name] = entry
        return self

    def _parse(self, text: str) -> list[Entry]:
        from heimdall.base.located_toml import TomlError, located_values

        try:
            return [Entry(*found) for found in located_values(text)]
        except TomlError as error:
            self.fault = f"{self.place(error.line)}: {error}"
            return []
