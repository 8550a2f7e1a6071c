"""Which announced call a new process runs. No host says, and a shell often replaces itself with the command."""

import os
import stat
from collections.abc import Sequence
from itertools import accumulate, groupby

from heimdall.gate.workload import LONGEST_WORD, Part
from heimdall.known.commands import SHELLS, parse_command
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.record import Process

UNRELATED, SAME_PROGRAM, SAME_WORDS = 0, 1, 2
_EXPANDED = frozenset("$*?[{~")
_AS_WORDS = str.maketrans(";&|()<>`{}[]:='\"", " " * 16, "\\")


def likeness(parts: Sequence[Part], argv: Sequence[str]) -> int:
    line = " ".join(argv)
    names = _names(line)
    named = [part for part in parts if (wanted := _names(part.program)) and wanted <= names]
    if not named or "heimdallhook" in _letters(line):
        return UNRELATED
    words = _Words(line)
    return SAME_WORDS if any(all(map(words.has, _literal_arguments(part))) for part in named) else SAME_PROGRAM


def says_what_runs(part: Part) -> bool:
    """`python3 $SCRIPT` has the words of every Python."""
    return bool(_literal_arguments(part)) or not (part.program in SHELLS or parse_command((part.program,)).interpreter)


def holds_line(argv: Sequence[str], line: str) -> bool:
    return _letters(line) in _letters(" ".join(argv))


def reads_a_pipe(process: Process) -> bool:
    """As hooks and MCP servers do. True where it cannot be told."""
    try:
        mode = os.stat(Procfs().path(process.pid, "fd/0")).st_mode
    except OSError:
        return True
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _names(line: str) -> set[str]:
    """Each word as a program's name: `python` for `/usr/bin/python3.12`."""
    names = (word.rpartition("/")[2].partition("@")[0].partition(".")[0] for word in line.translate(_AS_WORDS).split())
    return {name.rstrip("0123456789") or name for name in names if name}


def _literal_arguments(part: Part) -> list[str]:
    return [word for word in part.arguments if _EXPANDED.isdisjoint(word)]


class _Words:
    """Those of a command line, whatever quotes lie between their letters."""

    def __init__(self, line: str) -> None:
        runs = ["".join(run) for is_alnum, run in groupby(line, str.isalnum) if is_alnum]
        self._text, self._edges = "".join(runs), {0, *accumulate(map(len, runs))}
        self._bare = set(line.translate(_AS_WORDS).split())

    def has(self, word: str) -> bool:
        """`-v` is not in `server.js`, nor `-` in every line."""
        if not (letters := _letters(word[:LONGEST_WORD])):
            return len(word) >= LONGEST_WORD or self._bare.issuperset(word.translate(_AS_WORDS).split())
        at = self._text.find(letters)
        while at >= 0 and not (at in self._edges and (len(word) >= LONGEST_WORD or at + len(letters) in self._edges)):
            at = self._text.find(letters, at + 1)
        return at >= 0


def _letters(text: str) -> str:
    """Each host quotes a command in its own way."""
    return "".join(filter(str.isalnum, text))
