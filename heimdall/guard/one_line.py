"""Text from a note, made fit to stand in one line that a model reads."""

# A host's own messages are tags such as <system-reminder>, and a note must not be able to pose as one.
_HARMLESS_OPENER, _HARMLESS_CLOSER = "\u2039", "\u203a"
_JOINERS = "\u200c\u200d"


def plain(text: str, width: int) -> str:
    """One line of at most `width` characters, with no control characters, tags, comments or links."""
    text = " ".join(text[: 4 * width].split())
    if not text.isprintable():
        text = " ".join("".join(char if char.isprintable() or char in _JOINERS else " " for char in text).split())
    if "<" in text:
        first, *rest = text.split("<")
        text = first + "".join(("<" if _is_comparison(piece) else _HARMLESS_OPENER) + piece for piece in rest)
    while "[[" in text:
        text = text.replace("[[", "[ [")
    text = text.replace("](", "] (").replace("-->", "--" + _HARMLESS_CLOSER).replace("```", "'''")
    return text if len(text) <= width else text[: width - 3].rstrip() + "..."


def _is_comparison(after_bracket: str) -> bool:
    return after_bracket[:1] in (" ", "=") or after_bracket[:1].isdigit()


def letters(text: str) -> str:
    """For comparing wording, whatever a host did to its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, text[:1000].lower()))


def first_line(body: str) -> str:
    """The first words of a body, without heading or list marks."""
    lines = (line.strip().lstrip("#>*- \t") for line in body.lstrip()[:2000].splitlines())
    return next((line for line in lines if any(map(str.isalnum, line))), "")
