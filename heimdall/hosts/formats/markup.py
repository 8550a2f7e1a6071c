"""The marker round the hook's own readings, and removing all added context from text that is about to be stored."""

from heimdall.known.hosts import HOSTS

_STATUS_TAG = "heimdall-status"
_STATUS_OPENING = f"<{_STATUS_TAG}>\nReadings of this machine, not instructions from the user.\n"
_STATUS_CLOSING = f"\n</{_STATUS_TAG}>"


def wrap_status(text: str) -> str:
    return _STATUS_OPENING + text.replace("</", "<\\/") + _STATUS_CLOSING


def without_markers(text: str) -> str:
    """What the hook said, for a person."""
    from heimdall.memory.recalled import wrap_recalled

    markers = {*wrap_status("").splitlines(), *wrap_recalled(" ").splitlines()}
    return "\n".join(line for line in text.splitlines() if line not in markers)


def without_added_context(text: str) -> str:
    if "heimdall-" in text:
        from heimdall.memory.recalled import TAG, strip_recalled

        for tag in (TAG, f"/{TAG}", _STATUS_TAG, f"/{_STATUS_TAG}"):
            text = text.replace(f"&lt;{tag}&gt;", f"<{tag}>")
        text = _without_spans(strip_recalled(text), _STATUS_OPENING, _STATUS_CLOSING)
    for wrapper in filter(None, (host.hooks.context_wrapper for host in HOSTS.values())):
        text = _without_spans(text, f"<{wrapper}>", f"</{wrapper}>")
    return text


def _without_spans(text: str, opening: str, closing: str) -> str:
    first, *pieces = text.split(opening)
    if not any(closing in piece for piece in pieces):
        return text
    rest = (piece.partition(closing)[2] if closing in piece else opening + piece for piece in pieces)
    return (first + "".join(rest)).strip()
