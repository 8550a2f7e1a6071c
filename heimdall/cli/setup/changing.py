"""`install` and `uninstall`: plan, show, ask, write, and say what happened."""

import os
import select
import sys
from collections.abc import Callable
from dataclasses import dataclass

from heimdall import settings
from heimdall.base.errors import HeimdallError, UsageError
from heimdall.base.text import plural, quoted
from heimdall.cli.setup import consent, offering
from heimdall.cli.setup.preview import show_plan, show_refusal
from heimdall.cli.views import output
from heimdall.hosts.installation import HOOK, command_path, commands_folder
from heimdall.hosts.setup import planners
from heimdall.hosts.setup.apply import Outcome, apply_install, apply_uninstall
from heimdall.hosts.setup.doctor import unseen_by_docked_hosts
from heimdall.hosts.setup.files import shells
from heimdall.hosts.setup.layout import Layout, current_project, installed_hosts
from heimdall.hosts.setup.plan import Plan
from heimdall.known.hosts import HOSTS
from heimdall.reclaim.kinds import what_is_collected
from heimdall.watcher.resuming import release_the_brake

_PIPED_ANSWER_SECONDS = 2
_PRIVACY = (
    "Your prompts and the agent's replies will be stored locally, in memory.db at the root of each git project,",
    "with secrets masked, and with a copy in Heimdall's folder. Nothing is sent anywhere.",
    "To store nothing, set HEIMDALL_NO_MEMORY=1.",
    "To bring in a project's earlier sessions, run `heimdall-memory import --transcripts` there.",
)
_BRAKE = {
    settings.PAUSE: "pauses growing commands until there is room. It kills nothing.",
    settings.WARN: "warns you and the agent. It pauses and kills nothing.",
    settings.END: "pauses growing commands, and ends the largest if that cannot help.",
}


@dataclass(frozen=True)
class Request:
    hosts: list[str]
    shells: list[str]
    in_project: bool
    yes: bool
    dry_run: bool


def install(request: Request, with_mcp: bool, with_hosts: bool, auto_strays: bool, taken: list[offering.Offer]) -> int:
    if not with_hosts and (request.hosts or request.in_project or with_mcp or taken or not request.shells):
        raise UsageError("--no-hosts needs --shell, and cannot go with an option for hosts, such as --host or --mcp")
    output.check_settings(mutating=not request.dry_run)
    if not os.path.exists(command_path(HOOK)):
        raise HeimdallError(f"heimdall-hook is not in {commands_folder()}; install Heimdall again")
    project = _project(request)
    hosts = [HOSTS[name] for name in request.hosts] or (installed_hosts(project) if with_hosts else [])
    if not hosts and not request.shells:
        raise HeimdallError(f"found no agent host; name one with --host {'|'.join(HOSTS)}")
    plan, layouts = Plan(), [Layout(host, project) for host in hosts]
    for layout in layouts:
        planners.plan_host(plan, layout, commands_folder())
        if with_mcp:
            planners.plan_mcp(plan, layout, commands_folder())
    planners.plan_single_skills(plan, project)
    for offer in taken:
        offer.add_to(plan, layouts)
    for shell in request.shells:
        shells.plan_shell(plan, shell, command_path("heimdall-sysmon"))
        plan.steps_left.append(f"Open a new {shell} to use the completions.")
    if hosts and project:
        plan.notes.append("the entries name this installation's path, so on another machine they do nothing")
    if hosts:
        output.say(f"Hosts: {', '.join(dict.fromkeys(host.title for host in hosts))}")
        plan.steps_left.append("Restart any agent that is running; `heimdall-setup doctor` then checks the hooks.")
    show_plan(plan)
    if hosts:
        output.say("", *_PRIVACY, "", *_cleanup_notice(), "", *_brake_notice(), *unseen_by_docked_hosts())
    code = _finish(plan, request, apply_install, "Nothing to change.")
    may_ask = bool(plan.changes()) and not (request.yes or request.dry_run)
    if hosts or auto_strays:
        consent.settle(auto_strays, may_ask, request.dry_run)
    for offer in offering.OFFERS:
        if offer not in taken and (accepted := offering.accepted_plan(offer, layouts, may_ask)):
            _show_outcomes(outcomes := apply_install(accepted))
            code |= any(outcome.failure for outcome in outcomes)
    if plan.steps_left:
        output.say("", "Left to you:", *(f"  {step}" for step in dict.fromkeys(plan.steps_left)))
    return code


def uninstall(request: Request) -> int:
    output.check_settings(mutating=not request.dry_run, is_a_way_out=True)
    project = _project(request)
    everything = not request.hosts and not request.shells
    plan = Plan()
    leaving = [Layout(HOSTS[name], project) for name in (HOSTS if everything else request.hosts)]
    staying = {Layout(host, scope) for host in HOSTS.values() for scope in (None, project)} - set(leaving)
    for layout in leaving:
        planners.plan_host_removal(plan, layout, staying)
    for shell in shells.SHELLS if everything and not project else request.shells:
        shells.plan_shell_removal(plan, shell)
    show_plan(plan)
    code = _finish(plan, request, apply_uninstall, "Nothing to remove.")
    if (everything or request.hosts) and not request.dry_run:
        is_last = everything or not any(map(planners.is_wired, staying))
        for job in release_the_brake(None if is_last else request.hosts, "heimdall-setup", "Heimdall was uninstalled"):
            output.say(f"Continued {quoted(job.command)}, which was paused.")
        if is_last and not project:
            consent.withdraw()
    if plan.changes() and not request.dry_run:
        output.say(f"Your data is kept: each project's memory.db, and {settings.HOME.get()}.")
        output.say("`heimdall-memory erase` in a project deletes its memory.")
    return code


def _cleanup_notice() -> tuple[str, ...]:
    if settings.opted_out(settings.NO_CLEANUP):
        return ("Cleanup is turned off, so nothing is deleted unasked.",)
    return (
        f"Cleanup: as sessions start and end, Heimdall deletes {what_is_collected()}.",
        "`heimdall-cleanup --apply --dry-run` shows what would go, and `--undo` brings a worktree back.",
        "HEIMDALL_NO_CLEANUP=1 turns it off.",
    )


def _brake_notice() -> tuple[str, ...]:
    if not (mode := settings.brake_mode()):
        return ("The brake is turned off, so nothing is paused when memory runs out.",)
    return (
        f"The brake: when memory is about to run out, Heimdall {_BRAKE[mode]}",
        "It touches only what an agent's command or `heimdall-gate run` started.",
        "HEIMDALL_BRAKE chooses pause, warn or end, and HEIMDALL_NO_BRAKE=1 turns it off.",
        f"Each setting can also stand in {settings.config_path()}; `heimdall-setup config` lists them.",
    )


def _project(request: Request) -> str | None:
    if not request.in_project:
        return None
    if project := current_project():
        return project
    raise UsageError("--project needs a project, and this is your home folder or a deleted one; cd into the project")


def _finish(plan: Plan, request: Request, apply: Callable[[Plan], list[Outcome]], nothing_to_do: str) -> int:
    outcomes: list[Outcome] = []
    count = plural(len(plan.changes()), "file")
    for refusal in dict.fromkeys(plan.refusals):
        show_refusal(refusal)
    if not plan.changes():
        output.say("Nothing was changed." if plan.refusals else nothing_to_do)
    elif request.dry_run:
        output.say(f"Dry run: {count} would change.")
    else:
        if not request.yes:
            _confirm(f"Change {count}?")
        outcomes = apply(plan)
        _show_outcomes(outcomes)
    return int(bool(plan.refusals) or any(outcome.failure for outcome in outcomes))


def _confirm(question: str) -> None:
    # An agent's shell may leave stdin open with no one behind it.
    answer = ""
    if sys.stdin.isatty() or select.select([sys.stdin], [], [], _PIPED_ANSWER_SECONDS)[0]:
        sys.stdout.write(f"{question} [y/N] ")
        sys.stdout.flush()
        answer = sys.stdin.readline(100)
        if not (sys.stdin.isatty() and answer):
            output.say("")
    if answer.strip().lower() not in ("y", "yes"):
        raise HeimdallError("nothing was changed" + ("" if answer else "; to write without being asked, pass --yes"))


def _show_outcomes(outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.failure:
            output.warn(f"{outcome.draft.path} {outcome.failure}")
        elif outcome.backup:
            output.say(f"Backup: {outcome.backup}")
    output.say(f"Changed {plural(sum(not outcome.failure for outcome in outcomes), 'file')}.")
