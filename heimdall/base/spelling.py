"""Which setting a mistyped name stands for. Hooks ask too, and `difflib` is too slow for them."""

from __future__ import annotations

_LEAST_LIKENESS = 0.7


def nearest(typed: str, names: list[str], prefixes: tuple[str, ...]) -> str:
    return max(names, key=lambda name: _likeness(typed, name, prefixes))


def is_close(typed: str, name: str, prefixes: tuple[str, ...]) -> bool:
    return _likeness(typed, name, prefixes)[0] >= _LEAST_LIKENESS


def _likeness(typed: str, name: str, prefixes: tuple[str, ...]) -> tuple[float, float]:
    """People also leave out the front of a name, or take the other prefix."""
    typed, words = typed[:80].replace("-", "_"), name.split("_")
    pieces = _pieces(typed.partition("_")[2] if typed.startswith(prefixes) else typed)
    endings = [_pieces("_".join(words[cut:])) for cut in range(3)]
    shares = [2 * len(pieces & ending) / (len(pieces) + len(ending)) for ending in endings]
    return max(shares), shares[1]


def _pieces(text: str) -> set[str]:
    """Letters and pairs of them, so that two swapped letters cost little."""
    edged = f"^{text}$"
    return {*text, *(edged[at : at + 2] for at in range(len(text) + 1))}
