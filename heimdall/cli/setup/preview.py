"""A plan as its user sees it: a diff of each of their files, and a line for each of Heimdall's own."""

import difflib
import os
import sys

from heimdall.base.secrets import mask_secrets
from heimdall.base.text import shorten
from heimdall.cli.views import output
from heimdall.hosts.setup.plan import Draft, Plan, Refusal

_CONTEXT_LINES = 2
_MAX_LINE_CHARS = 4000


def show_plan(plan: Plan) -> None:
    for draft in plan.changes():
        if not draft.is_ours:
            output.say("")
            output.say_diff(_diff(draft))
    if own := [draft for draft in plan.changes() if draft.is_ours]:
        output.say("", *(f"{_action(draft)} {_name(draft)}" for draft in own))
    output.say(*(f"Note: {note}." for note in dict.fromkeys(plan.notes)))


def show_refusal(refusal: Refusal) -> None:
    sys.stdout.flush()
    output.warn(f"{refusal.path} {refusal.reason}, so it was left as it is")
    if refusal.snippet:
        output.say("", f"Fix {refusal.path} and run again, or paste this into it:", *refusal.snippet.splitlines(), "")
    else:
        output.say(f"Fix {refusal.path} and run again, or edit it by hand.")


def _name(draft: Draft) -> str:
    """The user must see where a link leads before agreeing to write there."""
    target = os.path.realpath(draft.path)
    return draft.path if target == draft.path else f"{draft.path} -> {target}"


def _action(draft: Draft) -> str:
    return "create" if draft.before is None else "remove" if draft.text is None else "update"


def _diff(draft: Draft) -> list[str]:
    old, new = ((text or "").splitlines() for text in (draft.before, draft.text))
    # difflib can take minutes over a large file, so it sees only the part around the change.
    head = max(_shared_lines(old, new) - _CONTEXT_LINES, 0)
    tail = max(_shared_lines(old[head:][::-1], new[head:][::-1]) - 2 * _CONTEXT_LINES, 0)
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    names = [os.devnull if text is None else _name(draft) for text in (draft.before, draft.text)]
    lines = [f"--- {names[0]}", f"+++ {names[1]}"]
    for hunk in matcher.get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        lines.append(f"@@ -{_range(head, old_start, old_end)} +{_range(head, new_start, new_end)} @@")
        for kind, old_start, old_end, new_start, new_end in hunk:
            lines += _marked(" " if kind == "equal" else "-", old[head + old_start : head + old_end])
            lines += _marked("+", [] if kind == "equal" else new[head + new_start : head + new_end])
    return lines


def _shared_lines(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((count for count, (left, right) in pairs if left != right), min(len(old), len(new)))


def _range(offset: int, start: int, end: int) -> str:
    return f"{offset + start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> list[str]:
    """Settings and rc files hold API keys, and this output may end up in an agent's transcript."""
    return [mark + shorten(mask_secrets(line.expandtabs(4)), _MAX_LINE_CHARS) for line in lines]
