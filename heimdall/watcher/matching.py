"""Which announced call a new process runs. No host says, and a shell often replaces itself with the command."""

import os
import stat
from collections.abc import Sequence

from heimdall.gate.workload import LONGEST_WORD, Part
from heimdall.system.processes.record import Process

UNRELATED, SAME_PROGRAM, SAME_WORDS = 0, 1, 2
_EXPANDED = frozenset("$*?[{~")
_AS_WORDS = str.maketrans(";&|()<>`{}[]:='\"", " " * 16, "\\")


def likeness(parts: Sequence[Part], argv: Sequence[str]) -> int:
    line = " ".join(argv)
    text, names = _letters(line), _names(line)
    named = [part for part in parts if (wanted := _names(part.program)) and wanted <= names]
    if "heimdallhook" in text or not named:
        return UNRELATED
    return SAME_WORDS if any(_has_words(part, text) for part in named) else SAME_PROGRAM


def holds_line(argv: Sequence[str], line: str) -> bool:
    return _letters(line) in _letters(" ".join(argv))


def reads_a_pipe(process: Process) -> bool:
    """As hooks and MCP servers do. True where it cannot be told."""
    try:
        mode = os.stat(f"/proc/{process.pid}/fd/0").st_mode
    except OSError:
        return True
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _names(line: str) -> set[str]:
    """Each word as a program's name: `python` for `/usr/bin/python3.12`."""
    names = (word.rpartition("/")[2].partition("@")[0].partition(".")[0] for word in line.translate(_AS_WORDS).split())
    return {name.rstrip("0123456789") or name for name in names if name}


def _has_words(part: Part, text: str) -> bool:
    return all(_letters(word[:LONGEST_WORD]) in text for word in part.arguments if _EXPANDED.isdisjoint(word))


def _letters(text: str) -> str:
    """Each host quotes a command in its own way."""
    return "".join(filter(str.isalnum, text))
