"""Adding lines at the end of a user's text file, and cutting them out again without a trace."""

from heimdall.hosts.setup.plan import Draft

_GAP = "gap"


def append_lines(draft: Draft, lines: str, newline: str = "\n") -> None:
    text = draft.text or ""
    gap = "" if not text else newline if text.endswith("\n") else newline * 2
    draft.memos[_GAP] = gap
    draft.text = text + gap + lines


def cut_lines(draft: Draft, start: int, end: int) -> None:
    text = draft.text or ""
    head, tail = text[:start].removesuffix(draft.memos.pop(_GAP, "")), text[end:]
    # Lines that were added after ours must not be joined to the one before.
    is_joined = tail and head and not head.endswith("\n")
    draft.text = (text[:start] if is_joined else head) + tail
