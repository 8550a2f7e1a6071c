"""`check` and `fix`: run them over the roots and print what they find."""

import sys

from heimdall.base.errors import HeimdallError
from heimdall.base.text import plural
from heimdall.cli.views import output
from heimdall.cli.views.progress import Progress
from heimdall.guard import fixes, rewrite
from heimdall.guard.discovery import find_roots
from heimdall.guard.findings import Finding, audit
from heimdall.guard.notes.folder import as_text

_CONTEXT_LINES = 3


def check(folders: list[str] | None, host: str | None, as_json: bool) -> int:
    output.check_settings()
    roots = find_roots(folders or [], host)
    audits = []
    with Progress("checking", len(roots)) as advance:
        for root in roots:
            audits.append(audit(root))
            advance(1)
    findings = [finding for result in audits for finding in result.findings]
    if as_json:
        listed = [{**root._asdict(), "notes": result.notes} for root, result in zip(roots, audits, strict=True)]
        output.say_json({"ok": not findings, "roots": listed, "faults": [finding._asdict() for finding in findings]})
    else:
        notes = plural(sum(result.notes for result in audits), "note")
        _report(findings, f"{plural(len(findings), 'fault')} in {notes}", len(roots))
    return int(bool(findings))


def fix(folders: list[str] | None, host: str | None, apply: bool) -> int:
    """Exits 1 if faults are left, or would be left after `--apply`."""
    output.check_settings(mutating=apply)
    roots = find_roots(folders or [], host)
    changed = 0
    left: list[Finding] = []
    for root in roots:
        planned = fixes.plan(root)
        done = [each for each in planned if not apply or _applied(each)]
        for each in done:
            output.say_diff(_diff_lines(each))
        changed += len(done)
        left += audit(root, None if apply else fixes.outcome(planned)).findings
    summary = f"{'changed' if apply else 'would change'} {plural(changed, 'file')}"
    if left:
        summary += f", leaving {plural(len(left), 'fault')} to fix by hand"
    if changed and not apply:
        summary += "; add --apply to write"
    _report(left, summary, len(roots))
    return int(bool(left))


def _applied(fix: fixes.Fix) -> bool:
    try:
        rewrite.apply(fix)
    except (HeimdallError, OSError) as error:
        output.warn(f"{fix.path} was not changed: {error.strerror if isinstance(error, OSError) else error}")
        return False
    return True


def _diff_lines(fix: fixes.Fix) -> list[str]:
    import difflib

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


def _report(findings: list[Finding], summary: str, roots: int) -> None:
    output.say(*(f"{finding.path}:{finding.line}: {finding.message}" for finding in findings))
    sys.stdout.flush()
    output.warn(f"{plural(roots, 'memory root')}: {summary}" if roots else "found no memory roots")
