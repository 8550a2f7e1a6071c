"""What `install` and `uninstall` do to one host."""

import importlib.util
import os
import shlex
import sys
from collections.abc import Callable, Iterable
from functools import partial

from heimdall.base.files import read_text_or_none
from heimdall.hosts.setup.files import hook_entries, mcp_entries, stamps
from heimdall.hosts.setup.files.json_text import JsonText
from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.hosts.setup.files.skills import skill_files
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import MAX_FILE_BYTES, Draft, Plan
from heimdall.known.hosts import HOSTS

SettingsChange = Callable[[SettingsFile], str | None]


def plan_host(plan: Plan, layout: Layout, commands_folder: str) -> None:
    host, program = layout.host, os.path.join(commands_folder, "heimdall-hook")

    def add_hooks(file: SettingsFile) -> str | None:
        hook_entries.add_hooks(file, program, host)
        if switch := hooks_switched_off(file):
            plan.steps_left.append(f"{host.title} runs no hooks while {layout.hooks_file} has {switch}; remove that.")
        return _remark_on_own_hooks(file)

    plan.edit(layout.hooks_file, _in_settings(layout, add_hooks), hook_entries.hooks_snippet(program, host))
    for path, text in skill_files(layout, commands_folder).items():
        plan.edit(path, partial(stamps.write_file, text=text))
    if step := host.setup.trust_step:
        plan.steps_left.append(step)


def plan_mcp(plan: Plan, layout: Layout, commands_folder: str) -> None:
    program = os.path.join(commands_folder, "heimdall-memory")
    if layout.has_toml_servers:
        plan.edit(layout.mcp_file, partial(mcp_entries.add_to_toml, program=program), mcp_entries.toml_snippet(program))
    else:
        change = _in_settings(layout, partial(mcp_entries.add_to_json, program=program))
        plan.edit(layout.mcp_file, change, mcp_entries.json_snippet(program))
    if layout.project and layout.host.setup.project_mcp_step:
        plan.steps_left.append(layout.host.setup.project_mcp_step)
    if step := missing_sdk_step():
        plan.steps_left.append(step)


def plan_host_removal(plan: Plan, layout: Layout, staying: Iterable[Layout] = ()) -> None:
    """Skills that one of the `staying` installs reads too, through a linked folder, are kept."""

    def remove_hooks(file: SettingsFile) -> str | None:
        hook_entries.remove_hooks(file, layout.host)
        return _remark_on_own_hooks(file)

    remove_server = (
        mcp_entries.remove_from_toml if layout.has_toml_servers else _in_settings(layout, mcp_entries.remove_from_json)
    )
    plan.edit(layout.hooks_file, _if_it_names("heimdall-hook", _in_settings(layout, remove_hooks)))
    plan.edit(layout.mcp_file, _if_it_names(mcp_entries.SERVER, remove_server))
    shared = {os.path.realpath(path) for other in filter(is_wired, staying) for path in skill_files(other, "")}
    for path in skill_files(layout, ""):
        if os.path.realpath(path) not in shared:
            plan.edit(path, stamps.remove_file)


def is_wired(layout: Layout) -> bool:
    return "heimdall-hook" in (read_text_or_none(layout.hooks_file, MAX_FILE_BYTES) or "")


def missing_sdk_step() -> str | None:
    if importlib.util.find_spec("mcp") is None:
        return f"The MCP server needs its SDK: {shlex.quote(sys.executable)} -m pip install 'mcp>=2'"
    return None


def hooks_switched_off(document: JsonText) -> str | None:
    """The setting with which the user turned all hooks off."""
    if document.get(("disableAllHooks",)) is True:
        return '"disableAllHooks": true'
    if document.get(("hooksConfig", "enabled")) is False:
        return '"hooksConfig": {"enabled": false}'
    return None


def _remark_on_own_hooks(document: JsonText) -> str | None:
    installed = sum(len(hook_entries.find_entries(document, host)) for host in HOSTS.values())
    if str(document.get(("hooks",))).count("heimdall-hook") > installed:
        return "has a hook of your own that runs heimdall-hook; it was left as it is"
    return None


def _in_settings(layout: Layout, change: SettingsChange) -> Callable[[Draft], str | None]:
    def edit(draft: Draft) -> str | None:
        file = SettingsFile(draft, layout.host.setup.reads_comments)
        remark = change(file)
        file.save()
        return remark

    return edit


def _if_it_names(word: str, change: Callable[[Draft], str | None]) -> Callable[[Draft], str | None]:
    """A broken file that holds nothing of ours is no reason for an uninstall to fail."""
    return lambda draft: change(draft) if word in (draft.text or "") else None
