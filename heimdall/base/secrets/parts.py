"""Where a long text may be cut, so that masking the part finds what masking the whole would."""

from heimdall.base.secrets.spans import fold

# A secret is told by what stands round it, so more must be masked than is shown.
MARGIN_CHARS = 600


def safe_start(text: str, place: int) -> int:
    """This place, or the start of the private span or key that it lies in."""
    before = text[: place + MARGIN_CHARS]
    if not place or "private" not in (folded := fold(before)):
        return place
    from heimdall.base.secrets.private import private_spans

    return min((start for start, end in private_spans(before, folded) if start < place < end), default=place)


def both_ends(text: str, chars: int) -> str:
    """Without its middle, unmasked. A secret that would reach from there into the end is kept whole."""
    if len(text) <= 2 * chars or (tail := safe_start(text, len(text) - chars)) <= chars:
        return text
    return f"{text[:chars]}\n{text[tail:]}"
