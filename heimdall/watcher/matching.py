"""Which announced call a new process runs. No host says, and a shell often replaces itself with the command."""

from collections.abc import Sequence

from heimdall.gate.workload import LONGEST_WORD, Part

UNRELATED, SAME_PROGRAM, SAME_WORDS = 0, 1, 2
_EXPANDED = frozenset("$*?[{~")


def likeness(parts: Sequence[Part], argv: Sequence[str]) -> int:
    text = _letters(" ".join(argv))
    named = [part for part in parts if _letters(part.program.rstrip("0123456789.")) in text]
    if "heimdallhook" in text or not named:
        return UNRELATED
    return SAME_WORDS if any(_has_words(part, text) for part in named) else SAME_PROGRAM


def _has_words(part: Part, text: str) -> bool:
    return all(_letters(word[:LONGEST_WORD]) in text for word in part.arguments if _EXPANDED.isdisjoint(word))


def _letters(text: str) -> str:
    """Each host quotes a command in its own way."""
    return "".join(filter(str.isalnum, text))
