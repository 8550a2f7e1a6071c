"""`--strays`: listing process trees that outlived their agent. It changes nothing."""

from heimdall.base.text import plural, shorten
from heimdall.base.units import format_percent, format_size
from heimdall.cli.cleanup.request import Request
from heimdall.cli.views import output
from heimdall.health.strays.listing import Group, Listing, Measured, measure
from heimdall.health.strays.rules import PROVEN, find_strays
from heimdall.system.processes.table import scan_visible_processes

SETTING_PREFIX = "HMD_STRAY_"
_SHOWN_COMMAND, _SHOWN_PIDS = 200, 4


def run(request: Request) -> int:
    output.check_settings(SETTING_PREFIX)
    listing = list_strays()
    if request.as_json:
        output.say_json(document(listing))
    elif listing.strays or not request.quiet:
        show(listing, request.verbose)
        if listing.strays:
            output.say("`heimdall-cleanup --strays --apply` asks about each; with --yes it ends only the proven.")
    return 0


def list_strays() -> Listing:
    table = scan_visible_processes()
    return measure(table, find_strays(table))


def document(listing: Listing) -> dict[str, object]:
    strays = [
        {
            "pid": found.stray.root.pid,
            "pids": [member.pid for member in found.stray.members],
            "confidence": found.stray.confidence,
            "bytes": found.size_bytes,
            "evidence": found.stray.evidence,
            "command": found.command_line,
            "cpu_pct": found.cpu_pct,
            "age_seconds": None if found.age_seconds is None else int(found.age_seconds),
            "ports": found.stray.ports,
            "name": found.stray.name,
            "kind": found.stray.kind,
            "host": found.stray.host or None,
            "folder": found.folder,
            "spinning": found.stray.is_spinning,
        }
        for found in listing.strays
    ]
    return {
        "strays": strays,
        "spared": [{"pid": match.process.pid, "reason": match.reason} for match in listing.spared],
    }


def _details(found: Measured) -> list[str]:
    stray = found.stray
    cpu = format_percent(found.cpu_pct)
    figures = f"{plural(len(stray.members), 'process', 'processes')}, {format_size(found.size_bytes)}, {cpu} CPU"
    heading = f"  pid {stray.root.pid}, {figures}: {shorten(found.command_line, _SHOWN_COMMAND)}"
    return [heading, *(f"    - {fact}" for fact in stray.evidence)]


def _summary(group: Group) -> list[str]:
    """The first fact says only that it is orphaned, and the helpers are named in the row."""
    pids = [str(stray.root.pid) for stray in group.strays]
    shown = ", ".join(pids[:_SHOWN_PIDS]) + ", ..." * (len(pids) > _SHOWN_PIDS)
    first = group.strays[0]
    facts = [fact for fact in first.evidence[1:] if not fact.endswith(f": {first.name}")] or first.evidence
    return [f"        {'pid' if len(pids) == 1 else 'pids'} {shown}: {'; '.join(facts)}"]


def show(listing: Listing, verbose: bool) -> None:
    for group in listing.groups:
        output.say_styled((f"{group.confidence}  {group.label}", "bold"))
        output.say(*([line for found in group.found for line in _details(found)] if verbose else _summary(group)))
    if verbose:
        output.say(*(f"spared pid {process.pid} ({process.name}): {reason}" for process, reason in listing.spared))
    proven = sum(found.stray.confidence == PROVEN for found in listing.strays)
    held = format_size(sum(found.size_bytes for found in listing.strays))
    found_text = f"{plural(len(listing.strays), 'stray')} ({proven} proven), holding {held}."
    spared_text = f" {len(listing.spared)} spared; --verbose says why." if listing.spared and not verbose else ""
    output.say((found_text if listing.strays else "No strays.") + spared_text)
