"""Tells a line that is a note's entry from one that only mentions a note."""

_ITEM_MARKS = ("- ", "* ", "+ ", "-\t", "*\t", "+\t", "|")


def is_entry(before: str, after: str, is_nested: bool) -> bool:
    """By the text before and after a line's first link. A nested line is indented under another entry."""
    before = before.lstrip("> ")
    unnumbered = before.lstrip("0123456789")
    is_item = before.startswith(_ITEM_MARKS) or (unnumbered != before and unnumbered.startswith((". ", ") ")))
    has_words_before = any(map(str.isalnum, unnumbered.replace("[x]", "")))
    if is_item:
        return not (is_nested and has_words_before)
    is_sentence = has_words_before or after.lstrip("*_ ")[:1].isalnum()
    return not (is_nested or is_sentence)
