"""`--strays --apply`: ending the trees that the user agrees to."""

import sys

from heimdall.base.text import plural, printable
from heimdall.base.units import format_size
from heimdall.cli.cleanup import strays
from heimdall.cli.cleanup.request import Request
from heimdall.cli.sysmon.reap import end_unless_dry_run
from heimdall.cli.views import output, targets_view
from heimdall.health.strays.listing import Listing
from heimdall.health.strays.rules import PROVEN, Stray, find_strays
from heimdall.reclaim.plan import REAP
from heimdall.reclaim.targets import Target, plan_strays
from heimdall.system.processes.table import scan_processes


def run(request: Request) -> int:
    output.check_settings(strays.SETTING_PREFIX, mutating=not request.dry_run)
    listing = strays.list_strays()
    if not request.as_json and not request.quiet:
        strays.show(listing, request.verbose)
    refusals = _refusals(listing, request.pids)
    output.warn(*refusals)
    chosen = _choose(listing, request)
    table = scan_processes()
    targets = end_unless_dry_run(table, plan_strays(chosen, table) if chosen else [], request.dry_run)
    freed = targets_view.freed_bytes(targets)
    if request.as_json:
        outcome = {
            "dry_run": request.dry_run,
            "ram_bytes": freed,
            "processes": list(map(targets_view.target_document, targets)),
        }
        output.say_json(strays.document(listing) | outcome)
    elif targets:
        output.say(*(targets_view.target_line(target) for target in targets if target.decision != REAP))
        ended = plural(sum(target.decision == REAP for target in targets), "process", "processes")
        output.say(f"{'Would end' if request.dry_run else 'Ended'} {ended}, freeing {format_size(freed)}.")
        output.say(*dict.fromkeys(f"Note: {stray.aftermath}." for stray in chosen if stray.aftermath))
    return 1 if refusals else 0


def _refusals(listing: Listing, pids: tuple[int, ...]) -> list[str]:
    roots = {member.pid: found.stray.root.pid for found in listing.strays for member in found.stray.members}
    reasons = {pid: f"it belongs to the stray {root}; name that pid" for pid, root in roots.items()}
    reasons |= {match.process.pid: match.reason for match in listing.spared}
    unknown = "it is not a stray; `heimdall-cleanup --strays` lists them"
    return [f"pid {pid} is left alone: {reasons.get(pid, unknown)}" for pid in pids if roots.get(pid) != pid]


def _choose(listing: Listing, request: Request) -> list[Stray]:
    listed = [found.stray for found in listing.strays]
    if request.yes or request.pids:
        return [s for s in listed if s.root.pid in request.pids or (request.yes and s.confidence == PROVEN)]
    if listed and not sys.stdin.isatty():
        output.warn("nothing was ended: there is no terminal to ask on. Add --yes for the proven ones, or --pid N")
        return []
    agreed = (group for group in listing.groups if output.agrees(printable(f"End {group.label}? [y/N] ")))
    return [stray for group in agreed for stray in group.strays]


def end_the_proven(dry_run: bool) -> list[Target]:
    """For `--auto`, with the user's standing yes."""
    table = scan_processes()
    proven = [stray for stray in find_strays(table).strays if stray.confidence == PROVEN]
    table = scan_processes() if proven else table
    return end_unless_dry_run(table, plan_strays(proven, table) if proven else [], dry_run)
