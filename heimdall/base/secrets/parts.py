"""Cutting a long text, so that masking the part finds what masking the whole would."""

from heimdall.base.secrets.spans import fold, mask_spans

# A secret is told by what stands round it, so more must be masked than is shown.
MARGIN_CHARS = 600


def safe_to_cut(text: str) -> str:
    """With private spans and keys masked: they can be of any length, and only their ends show what they are."""
    if "private" not in (folded := fold(text)):
        return text
    from heimdall.base.secrets.private import private_spans

    return mask_spans(text, private_spans(text, folded))


def both_ends(text: str, chars: int) -> str:
    """Without its middle. What is left has still to be masked."""
    text = safe_to_cut(text) if len(text) > 2 * chars else text
    return f"{text[:chars]}\n{text[-chars:]}" if len(text) > 2 * chars else text
