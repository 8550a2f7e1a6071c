"""`--deep`: where the disk went. It measures and suggests, and deletes nothing."""

from heimdall.base.files import program_on_path
from heimdall.base.project import project_root
from heimdall.base.text import shell_join, shell_quote
from heimdall.base.units import format_duration, format_size
from heimdall.cli.cleanup.request import Request
from heimdall.cli.gc.planning import make_plan
from heimdall.cli.views import output
from heimdall.cli.views.progress import Progress
from heimdall.health.suggestions import DEEP_CLEAN_SKILL, WSL_DISK, look_around
from heimdall.hosts.installation import command_path
from heimdall.reclaim.kinds import WORKTREE
from heimdall.reclaim.piles.places import SHOWN, Place
from heimdall.reclaim.piles.sizing import find_piles
from heimdall.reclaim.piles.verdicts import Pile
from heimdall.reclaim.planner import SETTING_PREFIXES
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.tally import together
from heimdall.settings import home_as_tilde

_SHOWN_PILES = 20
_PROGRAM = "heimdall-cleanup"


def run(request: Request) -> int:
    output.check_settings(*SETTING_PREFIXES)
    piles, now = look(request)
    if request.as_json:
        output.say_json(document(piles, now))
        return 0
    show(piles, now, request.verbose)
    found = f"{format_size(together(pile.tally for pile in piles).size_bytes)} in all. Nothing was deleted."
    output.say(found if piles else "Agents have piled nothing up. Nothing was deleted.", *suggestions(piles))
    return 0


def look(request: Request) -> tuple[list[Pile], float]:
    survey = Survey(is_final=True)
    outputs = [] if request.quick else _build_output(request, Survey(survey.table))
    with Progress("measuring files") as advance:
        return find_piles(outputs, survey, advance), survey.now


def _build_output(request: Request, survey: Survey) -> list[Place]:
    """In every repository, unless some are named."""
    scope = request._replace(all_repos=request.all_repos or not request.repos).scope
    plan = make_plan(scope._replace(steps=(WORKTREE.step.name,), sizing_seconds=0), survey)
    output.warn(*plan.problems if request.repos or request.verbose else ())
    kept = [item.path for item in plan.items if item.kind == WORKTREE.name and not item.is_taken]
    if not kept:
        return []
    from heimdall.reclaim.piles.outputs import output_in

    return [place for worktree in kept for place in output_in(worktree)]


def suggestions(piles: list[Pile]) -> list[str]:
    around, texts = look_around(), []
    if swept_bytes := together(pile.swept for pile in piles).size_bytes:
        texts.append(
            f"`{_PROGRAM} --deep --apply --yes` frees {format_size(swept_bytes)}: old logs, and what rebuilds itself."
        )
    if any(not pile.caution for pile in piles):
        texts.append(f"`{_PROGRAM} --deep --apply` asks about each pile, and `--pile PATH` takes one.")
    texts.append(f"`{_PROGRAM} --all-repos` says which worktrees, and what of Heimdall's own garbage, can go.")
    if around.has_deep_clean_skill:
        texts.append(f"For the rest of the disk, invoke the {DEEP_CLEAN_SKILL} skill, which asks first.")
    return texts + [f"Note: {WSL_DISK}."] * (around.platform == "wsl")


def show(piles: list[Pile], now: float, verbose: bool) -> None:
    shown = piles if verbose else piles[:_SHOWN_PILES]
    for pile in shown:
        advice = f"  # {pile.place.advice}" if pile.place.advice and not pile.caution else ""
        output.say(f"{format_size(pile.size_bytes):>9}  {headline(pile, now)}", f"{'':11}{_command(pile)}{advice}")
    if len(shown) < len(piles):
        output.say(f"{len(piles) - len(shown)} smaller places are not shown; --verbose lists all.")


def headline(pile: Pile, now: float) -> str:
    shared_bytes = pile.tally.shared_bytes
    marks = [
        "growing" if pile.is_growing else f"{format_duration(now - pile.tally.newest)} old" * bool(pile.tally.files),
        f"in use by pid {pile.holder.pid}, {pile.holder.name}" if pile.holder else "",
        pile.caution if pile.place.fate == SHOWN or not (pile.holder or pile.is_growing) else "",
        f"{format_size(shared_bytes)} more has hard links elsewhere" if shared_bytes else "",
    ]
    return f"{pile.place.kind}: {home_as_tilde(pile.path)} ({'; '.join(filter(None, marks))})"


def _command(pile: Pile) -> str:
    """Deleting what a process holds frees nothing, so there the first step is to see who that is."""
    place = pile.place
    if pile.holder:
        return f"ps -o pid,ppid,etime,command -p {pile.holder.pid}"
    if place.command and (place.fate == SHOWN or not pile.caution):
        return place.command
    if pile.caution or place.is_history:
        return f"du -ah {shell_quote(pile.path)} | sort -h | tail"
    program = _PROGRAM if program_on_path(_PROGRAM) else command_path(_PROGRAM)
    repository = ("--repo", project_root(place.worktree) or place.worktree) if place.worktree else ()
    return shell_join(program, "--deep", "--apply", *repository, "--pile", pile.path)


def document(piles: list[Pile], now: float) -> dict[str, object]:
    return {
        "items": [_document(pile, now) for pile in piles],
        "bytes": together(pile.tally for pile in piles).size_bytes,
        "yes_bytes": together(pile.swept for pile in piles).size_bytes,
        "suggestions": suggestions(piles),
    }


def _document(pile: Pile, now: float) -> dict[str, object]:
    return {
        "kind": pile.place.kind,
        "path": pile.path,
        "bytes": pile.size_bytes,
        "files": pile.tally.files,
        "in_use": pile.is_in_use,
        "pid": pile.holder and pile.holder.pid,
        "growing": pile.is_growing,
        "lower_bound": pile.is_lower_bound,
        "command": _command(pile),
        "caution": pile.caution,
        "advice": pile.place.advice or None,
        "age_seconds": max(int(now - pile.tally.newest), 0) if pile.tally.files else None,
        "yes_bytes": pile.swept.size_bytes,
        "shared_bytes": pile.tally.shared_bytes,
    }
