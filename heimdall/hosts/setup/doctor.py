"""Checking what is installed. It changes nothing outside a scratch folder."""

import os
import re
import time
from dataclasses import dataclass, field

from heimdall import settings
from heimdall.base.errors import describe
from heimdall.base.text import plural
from heimdall.config_faults import all_faults
from heimdall.hosts.formats.events import SHORT_WAIT_SECONDS
from heimdall.hosts.hook.failures import Failure, read_failures
from heimdall.hosts.hook.memory import outbox
from heimdall.hosts.installation import HOOK, command_path
from heimdall.hosts.setup.editing import parse_settings
from heimdall.hosts.setup.files import plugin
from heimdall.hosts.setup.files.hook_entries import Entry, find_entries, hook_command, longest_wait
from heimdall.hosts.setup.files.json_text import JsonText
from heimdall.hosts.setup.files.mcp_entries import SERVER, registered_program
from heimdall.hosts.setup.files.stamps import is_untouched
from heimdall.hosts.setup.layout import Layout, installed_hosts
from heimdall.hosts.setup.plan import CannotEdit, read_text, unwritable_folder
from heimdall.hosts.setup.planners import is_wired, missing_sdk_step, own_files
from heimdall.hosts.setup.rehearsal import Trial, rehearse
from heimdall.hosts.setup.switches import switched_off
from heimdall.known.hosts import AGENT, FILE_TOOLS, POST_TOOL, PRE_TOOL, SHELL, TOOL_FAILURE

RECENT_SECONDS = 7 * 86400
# By event: the hook's program, and its wait.
_Programs = dict[str, tuple[str, int | None]]


@dataclass
class Checkup:
    layout: Layout
    trials: list[Trial] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def works(self) -> bool:
        return not self.problems and not any(trial.problem for trial in self.trials)


def check_host(layout: Layout) -> Checkup | None:
    """None where Heimdall is not installed."""
    checkup = Checkup(layout)
    try:
        text = read_text(layout.hooks_file) or ""
        if HOOK not in text:
            return None
        programs = _check_plugin(checkup, text) if layout.has_plugin else _check_settings(checkup, text)
    except CannotEdit as fault:
        return Checkup(layout, problems=[f"the file {fault}"])
    if not programs:
        return Checkup(layout, notes=["its hooks were written by hand, so they were not run"])
    if problem := _unusable_program({program for program, _ in programs.values()}, layout):
        checkup.problems.append(f"{problem}; run {_install(layout)} again")
    else:
        commands = {event: hook_command(program, layout.host, wait) for event, (program, wait) in programs.items()}
        checkup.trials = rehearse(layout.host, commands)
    checkup.problems += filter(None, [_mcp_problem(layout)])
    checkup.notes += [f"{path} is missing" for path in own_files(layout) if not os.path.exists(path)]
    checkup.notes += filter(None, [layout.host.setup.trust_step])
    return checkup


def _check_settings(checkup: Checkup, text: str) -> _Programs:
    layout, host = checkup.layout, checkup.layout.host
    document = parse_settings(layout, text)
    entries = find_entries(document, host)
    checkup.problems += _unmatched_tools(document, entries, layout)
    _check_the_tool_hooks(checkup, document, entries)
    checkup.problems += [f"no hook runs while {why}" for why in switched_off(layout)]
    return {entry.event: (entry.program, entry.wait_seconds) for entry in entries}


def _check_plugin(checkup: Checkup, text: str) -> _Programs:
    host = checkup.layout.host
    if not (program := plugin.program_in(text)):
        return {}
    if not is_untouched(text):
        checkup.notes.append("you changed the plugin, so only the command that it starts was tried")
    elif text.splitlines() != plugin.plugin_text(program, host).splitlines():
        checkup.notes.append(f"its plugin is from an earlier release; upgrade it with {_install(checkup.layout)}")
    return dict.fromkeys(host.hooks.events.values(), (program, None))


def _install(layout: Layout) -> str:
    return f"`heimdall-setup install{' --project' if layout.project else ''}`"


def unwired_hosts(layouts: list[Layout], project: str | None) -> list[str]:
    """A note for each host that is on this machine and has a hook in none of these places."""
    unwired = {layout.host for layout in layouts} - {layout.host for layout in filter(is_wired, layouts)}
    return [
        f"{host.title} has no Heimdall hook; `heimdall-setup install --host {host.name}` adds them."
        for host in installed_hosts(project)
        if host in unwired
    ]


def switched_off_in_project(layout: Layout, project: str) -> list[str]:
    """The settings of the project or of the user can turn off hooks that were installed in the other."""
    other = Layout(layout.host, None if layout.project else project)
    return [f"no hook runs in this project while {why}" for why in switched_off(other)]


def general_problems() -> list[str]:
    problems = all_faults()
    if folder := unwritable_folder(settings.HOME.get()):
        problems.append(f"{folder} is not a writable folder, so the hook cannot keep track of a session")
    return problems


def general_notes() -> list[str]:
    parts = (switch.name.rpartition("_")[2].lower() for switch in settings.OPT_OUTS if settings.opted_out(switch))
    notes = [f"The {part} part is turned off." for part in parts]
    notes += ["Proven strays are ended unasked."] if settings.ends_strays_unasked() else []
    if waiting := len(outbox.waiting()):
        notes.append(f"Waiting for a store that could not be written: {plural(waiting, 'exchange')}.")
    return notes + unseen_by_docked_hosts()


def unseen_by_docked_hosts() -> list[str]:
    unseen = "A host that a dock or an IDE starts does not see"
    names = [
        variable.name
        for variable in settings.FILE_SETTINGS.values()
        if variable is not settings.LOG and (given := variable.winner()) and not given.entry
    ]
    notes = [f"{unseen} your {', '.join(names)}; use {settings.config_path()}."] if names else []
    usual = settings.expand_home(settings.HOME.default)
    if os.path.realpath(usual) != os.path.realpath(settings.HOME.get()):
        notes.append(f"{unseen} {settings.HOME.name}, and uses {usual}; make that a link to {settings.HOME.get()}.")
    return notes


def recent_failures() -> list[Failure]:
    try:
        return [failure for failure in read_failures() if time.time() - failure.time < RECENT_SECONDS]
    except OSError as error:
        return [Failure(time.time(), "", "", "log", describe(error))]


def _unusable_program(programs: set[str], layout: Layout) -> str | None:
    for program in programs:
        if not os.path.exists(program):
            return f"{program} is gone, so its hooks do nothing"
        # A project's settings come with its clone, and may name any program.
        if layout.project and os.path.realpath(program) != os.path.realpath(command_path(HOOK)):
            return f"{program} belongs to another installation, so it was not run"
    return None


def _check_the_tool_hooks(checkup: Checkup, document: JsonText, entries: list[Entry]) -> None:
    host, again = checkup.layout.host, _install(checkup.layout)
    for event in filter(None, map(host.hooks.events.get, (POST_TOOL, TOOL_FAILURE))):
        matchers = [document.get(entry.matcher_path) for entry in entries if entry.event == event]
        if not any(_matches(matcher, tool) for matcher in matchers for tool in host.hooks.tools_of(SHELL)):
            checkup.notes.append(
                f"no hook runs after a command ({event}), as in an earlier release, so nothing is learned from a "
                f"failure and the agent hears late of a pause; run {again}"
            )
            break
    for entry in (entry for entry in entries if entry.event == host.hooks.events.get(PRE_TOOL)):
        if entry.wait_seconds is None:
            checkup.notes.append(
                f"its hooks are from an earlier release, and wait only {SHORT_WAIT_SECONDS} s for RAM; "
                f"upgrade them with {again}"
            )
        elif entry.wait_seconds > longest_wait(host, document.get((*entry.path, "timeout"))):
            checkup.problems.append(f"the {entry.event} hook may wait past its timeout, so the call runs; run {again}")


def _mcp_problem(layout: Layout) -> str | None:
    try:
        text = read_text(layout.mcp_file) or ""
        program = registered_program(text, layout.has_toml_servers, layout.host.setup) if SERVER in text else None
    except CannotEdit as fault:
        return f"{layout.mcp_file} {fault}"
    if program and not os.path.exists(program):
        return f"the MCP server {program} is gone; run `heimdall-setup install --mcp` again"
    return missing_sdk_step() if program == command_path(SERVER) else None


def _unmatched_tools(document: JsonText, entries: list[Entry], layout: Layout) -> list[str]:
    hooks = layout.host.hooks
    event = hooks.events.get(PRE_TOOL)
    matchers = [document.get(entry.matcher_path) for entry in entries if entry.event == event]
    return [
        f"the {event} matcher leaves out the tool {tool}"
        for tool in hooks.tools_of(*FILE_TOOLS)[:1] + hooks.tools_of(SHELL)[:1] + hooks.tools_of(AGENT)[:1]
        if matchers and not any(_matches(matcher, tool) for matcher in matchers)
    ]


def _matches(matcher: object, tool: str) -> bool:
    try:
        return matcher in (None, "*") or re.search(str(matcher), tool) is not None
    except re.error:
        return False
