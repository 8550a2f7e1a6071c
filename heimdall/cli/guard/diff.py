"""A planned fix as a unified diff."""

from __future__ import annotations

import difflib

from heimdall.base.text import printable
from heimdall.cli.views import output
from heimdall.guard.fixes import Fix
from heimdall.guard.notes.folder import as_text

_CONTEXT_LINES = 3
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_diff(fix: Fix) -> None:
    lines = _diff_lines(fix)
    if not output.is_terminal():
        output.say(*lines)
        return
    from heimdall.cli.views.terminal import console

    terminal = console()
    for number, line in enumerate(lines):
        terminal.print(printable(line), style="bold" if number < 2 else _STYLES.get(line[0]), soft_wrap=True)


def _diff_lines(fix: Fix) -> list[str]:
    old, new = _lines(fix.before or b""), _lines(fix.after)
    # difflib is slow on a long body, and a body never differs.
    pairs = enumerate(zip(reversed(old), reversed(new), strict=False))
    shared = next((count for count, (left, right) in pairs if left != right), min(len(old), len(new)))
    if shared > _CONTEXT_LINES:
        del old[_CONTEXT_LINES - shared :], new[_CONTEXT_LINES - shared :]
    source = "/dev/null" if fix.before is None else fix.path
    return list(difflib.unified_diff(old, new, source, fix.path, n=_CONTEXT_LINES, lineterm=""))


def _lines(data: bytes) -> list[str]:
    """A BOM is spelled out, or its removal would look like no change."""
    text = as_text(data).replace("\ufeff", "\\ufeff").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []
