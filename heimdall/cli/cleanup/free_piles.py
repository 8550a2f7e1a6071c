"""`--deep --apply`: freeing the piles that the user agrees to."""

import os
import sys

from heimdall import cli
from heimdall.base.text import plural, printable
from heimdall.base.units import MIB, format_size
from heimdall.cli.cleanup import deep
from heimdall.cli.cleanup.request import Request
from heimdall.cli.gc.collect import reason_to_skip
from heimdall.cli.views import output, plan_view
from heimdall.cli.views.progress import Progress
from heimdall.health.suggestions import WSL_DISK, look_around
from heimdall.logs.audit import AuditLog
from heimdall.reclaim.act.piles import free_piles
from heimdall.reclaim.piles.choice import Choice
from heimdall.reclaim.piles.verdicts import Pile
from heimdall.reclaim.plan import FAILED, Item
from heimdall.reclaim.planner import SETTING_PREFIXES
from heimdall.reclaim.tally import together
from heimdall.settings import expand_home
from heimdall.system.mounts import answers

_WORTH_ASKING_BYTES = MIB


def run(request: Request) -> int:
    output.check_settings(*SETTING_PREFIXES, mutating=not request.dry_run)
    piles, now = deep.look(request)
    named, refusals = _named(piles, request.piles)
    output.warn(*refusals)
    if request.yes or request.piles:
        swept = (pile for pile in piles if request.yes and pile.swept.files and pile not in named)
        choices = [Choice(pile, True) for pile in named] + [Choice(pile, False) for pile in swept]
    else:
        choices = _ask(piles, now, request)
    if request.dry_run or not choices:
        items, freed_bytes = [choice.item for choice in choices], together(c.tally for c in choices).size_bytes
    elif reason_to_skip(obeys_opt_out=False, quiet=False):
        return 1
    else:
        items = _free(choices)
        freed_bytes = sum(item.size_bytes or 0 for item in items)
    if request.as_json:
        receipt = {"dry_run": request.dry_run, "freed_bytes": freed_bytes, "refused": refusals}
        output.say_json(deep.document(piles, now) | receipt | {"freed": list(map(plan_view.item_document, items))})
    else:
        _show(items, freed_bytes, request)
    is_missed = any(item.decision == FAILED or (request.piles and not item.is_taken) for item in items)
    return int(bool(refusals) or is_missed)


def _named(piles: list[Pile], paths: tuple[str, ...]) -> tuple[list[Pile], list[str]]:
    """A pile and the rest of its folder have one path. A symlink to a pile is not that pile."""
    by_path = {pile.path: pile for pile in sorted(piles, key=lambda pile: pile.caution is None)}
    chosen: dict[str, Pile] = {}
    refusals = []
    for given in paths:
        folder, name = os.path.split(os.path.abspath(expand_home(given)))
        pile = by_path.get(os.path.join(os.path.realpath(folder), name)) if given and answers(folder) else None
        if pile is None:
            refusals.append(f"{given} is left alone: it is not a pile; `heimdall-cleanup --deep` lists them")
        elif pile.caution:
            holder = f" (pid {pile.holder.pid}, {pile.holder.name})" if pile.holder else ""
            refusals.append(f"{given} is left alone: {pile.caution}{holder}")
        else:
            chosen[pile.path] = pile
    return list(chosen.values()), refusals


def _ask(piles: list[Pile], now: float, request: Request) -> list[Choice]:
    if not request.as_json:
        deep.show(piles, now, request.verbose)
    free = [pile for pile in piles if not pile.caution]
    large = [pile for pile in free if pile.size_bytes >= _WORTH_ASKING_BYTES]
    if free and not sys.stdin.isatty():
        output.warn("nothing was deleted: there is no terminal to ask on. Add --yes for the safe ones, or --pile PATH")
        return []
    asked = free if request.verbose or not large else large
    return [Choice(pile, True) for pile in asked if output.agrees(_question(pile, now))]


def _question(pile: Pile, now: float) -> str:
    advice = f" Note: {pile.place.advice}." if pile.place.advice else ""
    return printable(f"Delete {format_size(pile.size_bytes)} of {deep.headline(pile, now)}?{advice} [y/N] ")


def _free(choices: list[Choice]) -> list[Item]:
    audit = AuditLog(cli.program)
    with Progress("deleting files", sum(choice.tally.files for choice in choices)) as advance:
        items = free_piles(choices, audit, advance)
    output.warn(*filter(None, [audit.failure]))
    return items


def _show(items: list[Item], freed_bytes: int, request: Request) -> None:
    output.warn(*plan_view.decision_lines(item for item in items if not item.is_taken))
    if request.quiet:
        return
    taken = [item for item in items if item.is_taken]
    verb = "Would free" if request.dry_run else "Freed"
    output.say(*plan_view.decision_lines(taken), f"{verb} {format_size(freed_bytes)} in {plural(len(taken), 'pile')}.")
    if freed_bytes and look_around().platform == "wsl":
        output.say(f"Note: {WSL_DISK}.")
