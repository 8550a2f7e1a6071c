"""The processes that a run would end or has ended, as JSON and as lines."""

from heimdall import cli
from heimdall.base.text import plural, shorten
from heimdall.base.units import format_size
from heimdall.cli.views import output
from heimdall.reclaim.plan import REAP
from heimdall.reclaim.targets import Target

_SHOWN_COMMAND = 160


def _taken(targets: list[Target], *kinds: str) -> list[Target]:
    return [target for target in targets if target.decision == REAP and (not kinds or target.kind in kinds)]


def freed_bytes(targets: list[Target]) -> int:
    return sum(target.size_bytes or 0 for target in _taken(targets))


def document(targets: list[Target]) -> dict[str, object]:
    return {
        "orphans": len(_taken(targets, "orphan")),
        "spawners": len(_taken(targets, "spawner")),
        "strays": len(_taken(targets, "stray")),
        "ram_bytes": freed_bytes(targets),
        "processes": [target_document(target) for target in targets],
    }


def target_document(target: Target) -> dict[str, object]:
    return {
        "pid": target.process.pid,
        "kind": target.kind,
        "command": target.command_line,
        "bytes": target.size_bytes,
        "decision": target.decision,
        "reason": target.reason,
        "signal": target.signal,
    }


def target_line(target: Target) -> str:
    return (
        f"{target.decision} pid {target.process.pid} ({shorten(target.command_line, _SHOWN_COMMAND)}): {target.reason}"
    )


def show(targets: list[Target], dry_run: bool, each: bool) -> None:
    """Those that were not ended are always listed."""
    output.say(*(target_line(target) for target in targets if each or target.decision != REAP))
    orphans, spawners = (plural(len(_taken(targets, kind)), kind) for kind in ("orphan", "spawner"))
    verb = " (dry-run): would end" if dry_run else ": ended"
    output.say(f"{cli.program}{verb} {orphans} and {spawners}, freeing {format_size(freed_bytes(targets))} of RAM")


def show_strays(targets: list[Target], dry_run: bool, each: bool) -> None:
    output.say(*(target_line(target) for target in targets if each or target.decision != REAP))
    ended = plural(len(_taken(targets)), "process", "processes")
    output.say(f"{'Would end' if dry_run else 'Ended'} {ended} of strays, freeing {format_size(freed_bytes(targets))}.")
