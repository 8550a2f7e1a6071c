"""`--deep`: where the disk went. It measures and suggests, and deletes nothing."""

from heimdall.base.units import format_size
from heimdall.cli.cleanup.request import Request
from heimdall.cli.views import output
from heimdall.cli.views.progress import Progress
from heimdall.health.suggestions import DEEP_CLEAN_SKILL, look_around
from heimdall.reclaim.kinds import WORKTREE
from heimdall.reclaim.piles.places import Place, known_places, output_in
from heimdall.reclaim.piles.sizing import Pile, measure
from heimdall.reclaim.plan import Scope
from heimdall.reclaim.planner import SETTING_PREFIXES, plan_collection
from heimdall.reclaim.survey import Survey
from heimdall.settings import home_as_tilde

_SHOWN_PILES = 20


def run(request: Request) -> int:
    output.check_settings(*SETTING_PREFIXES)
    survey = Survey(is_final=True)
    places = [*known_places(), *([] if request.quick else _build_output(request.repos, Survey(survey.table)))]
    with Progress("measuring files") as advance:
        piles = measure(places, survey, advance)
    suggestions = ["`heimdall-cleanup --apply` collects Heimdall's own garbage."]
    if look_around().has_deep_clean_skill:
        suggestions.append(f"For the rest of the disk, invoke the {DEEP_CLEAN_SKILL} skill, which asks first.")
    total = sum(pile.size_bytes for pile in piles)
    if request.as_json:
        output.say_json({"items": [_document(pile) for pile in piles], "bytes": total, "suggestions": suggestions})
        return 0
    shown = piles if request.verbose else piles[:_SHOWN_PILES]
    for pile in shown:
        output.say(_headline(pile), f"{'':11}{pile.command}")
    if len(shown) < len(piles):
        output.say(f"{len(piles) - len(shown)} smaller places are not shown; --verbose lists all.")
    found = f"{format_size(total)} in all. Nothing was deleted: the commands are yours to run."
    output.say(found if piles else "Agents have piled nothing up. Nothing was deleted.", *suggestions)
    return 0


def _build_output(repos: tuple[str, ...], survey: Survey) -> list[Place]:
    plan = plan_collection(Scope((WORKTREE.step.name,), repos), survey)
    output.warn(*plan.problems)
    kept = (item.path for item in plan.items if item.kind == WORKTREE.name and not item.is_taken)
    return [place for worktree in kept for place in output_in(worktree)]


def _headline(pile: Pile) -> str:
    marks = [
        *(["growing"] if pile.is_growing else []),
        *([f"in use by pid {pile.holder.pid}, {pile.holder.name}"] if pile.holder else []),
        *([pile.caution] if pile.caution and not (pile.holder or pile.is_growing) else []),
        *(["partly unreadable"] if pile.is_lower_bound else []),
    ]
    note = f" ({'; '.join(marks)})" if marks else ""
    return f"{format_size(pile.size_bytes):>9}  {pile.kind}: {home_as_tilde(pile.path)}{note}"


def _document(pile: Pile) -> dict[str, object]:
    return {
        "kind": pile.kind,
        "path": pile.path,
        "bytes": pile.size_bytes,
        "files": pile.files,
        "in_use": pile.is_in_use,
        "pid": pile.holder and pile.holder.pid,
        "growing": pile.is_growing,
        "lower_bound": pile.is_lower_bound,
        "command": pile.command,
        "caution": pile.caution,
    }
