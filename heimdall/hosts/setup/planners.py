"""What `install` and `uninstall` do to one host."""

import importlib.util
import os
from collections.abc import Iterable
from functools import partial

from heimdall.base.files import read_text_or_none
from heimdall.hosts.installation import HOOK, sdk_install_command
from heimdall.hosts.setup import offers
from heimdall.hosts.setup.editing import if_it_names, in_settings
from heimdall.hosts.setup.files import hook_entries, mcp_entries, plugin, stamps
from heimdall.hosts.setup.files.json_text import JsonText
from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.hosts.setup.files.skills import agent_files, skill_files, skills_folder_in_use
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import MAX_FILE_BYTES, Plan
from heimdall.hosts.setup.switches import switched_off
from heimdall.known.hosts import HOSTS


def plan_host(plan: Plan, layout: Layout, commands_folder: str) -> None:
    host, program = layout.host, os.path.join(commands_folder, HOOK)

    def add_hooks(file: SettingsFile) -> str | None:
        hook_entries.add_hooks(file, program, host)
        return _remark_on_own_hooks(file)

    if layout.has_plugin:
        plan.edit(layout.hooks_file, partial(stamps.write_file, text=plugin.plugin_text(program, host)))
    else:
        plan.edit(layout.hooks_file, in_settings(layout, add_hooks), hook_entries.hooks_snippet(program, host))
    for path, text in own_files(layout, commands_folder).items():
        plan.edit(path, partial(stamps.write_file, text=text))
    offers.plan_update(plan, layout, commands_folder)
    plan.steps_left += [f"{host.title} runs no hooks while {why}; remove that." for why in switched_off(layout)]
    if step := host.setup.trust_step:
        plan.steps_left.append(step)


def plan_single_skills(plan: Plan, project: str | None) -> None:
    """After all hosts are planned: a host that would complain of a skill in two folders loses its own copy."""
    for layout in (Layout(host, project) for host in HOSTS.values() if host.setup.also_reads_skills):
        shared = skill_files(layout.below_home(layout.host.setup.also_reads_skills))
        for other, own in zip(shared, skill_files(layout.skills_folder), strict=True):
            draft = plan.drafts.get(os.path.realpath(other))
            if draft and draft.text and os.path.realpath(other) != os.path.realpath(own):
                plan.edit(own, stamps.remove_file)


def plan_mcp(plan: Plan, layout: Layout, commands_folder: str) -> None:
    program = os.path.join(commands_folder, mcp_entries.SERVER)
    if layout.has_toml_servers:
        plan.edit(layout.mcp_file, partial(mcp_entries.add_to_toml, program=program), mcp_entries.toml_snippet(program))
    else:
        change = in_settings(layout, partial(mcp_entries.add_to_json, program=program, setup=layout.host.setup))
        plan.edit(layout.mcp_file, change, mcp_entries.json_snippet(program, layout.host.setup))
    if layout.project and layout.host.setup.project_mcp_step:
        plan.steps_left.append(layout.host.setup.project_mcp_step)
    if step := missing_sdk_step():
        plan.steps_left.append(step)


def plan_host_removal(plan: Plan, layout: Layout, staying: Iterable[Layout] = ()) -> None:
    """Skills that one of the `staying` installs reads too are kept."""

    def remove_hooks(file: SettingsFile) -> str | None:
        hook_entries.remove_hooks(file, layout.host)
        return _remark_on_own_hooks(file)

    from_json = in_settings(layout, partial(mcp_entries.remove_from_json, setup=layout.host.setup))
    remove_server = mcp_entries.remove_from_toml if layout.has_toml_servers else from_json
    unhook = stamps.remove_file if layout.has_plugin else in_settings(layout, remove_hooks)
    plan.edit(layout.hooks_file, if_it_names(HOOK, unhook))
    for path in layout.mcp_files:
        plan.edit(path, if_it_names(mcp_entries.SERVER, remove_server))
    offers.plan_removal(plan, layout)
    in_use = {os.path.realpath(path) for other in filter(is_wired, staying) for path in own_files(other)}
    for path in dict.fromkeys((*own_files(layout), *skill_files(layout.skills_folder))):
        if os.path.realpath(path) not in in_use:
            plan.edit(path, stamps.remove_file)


def own_files(layout: Layout, commands_folder: str = "") -> dict[str, str]:
    """The skills and the sub-agent that this host reads."""
    return skill_files(skills_folder_in_use(layout), commands_folder) | agent_files(layout, commands_folder)


def is_wired(layout: Layout) -> bool:
    return HOOK in (read_text_or_none(layout.hooks_file, MAX_FILE_BYTES) or "")


def missing_sdk_step() -> str | None:
    if importlib.util.find_spec("mcp") is None:
        return f"The MCP server needs its SDK: {sdk_install_command()}"
    return None


def _remark_on_own_hooks(document: JsonText) -> str | None:
    installed = sum(len(hook_entries.find_entries(document, host)) for host in HOSTS.values())
    if str(document.get(("hooks",))).count(HOOK) > installed:
        return "has a hook of your own that runs heimdall-hook; it was left as it is"
    return None
