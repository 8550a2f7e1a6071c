"""What an install adds only on request: a status line, and rules that allow the read-only commands."""

import os
from contextlib import suppress
from functools import partial

from heimdall.hosts import installation
from heimdall.hosts.setup.editing import if_it_names, in_settings, parse_settings
from heimdall.hosts.setup.files import allow_rules, stamps, status_line
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import CannotEdit, Plan, read_text


def plan_status_line(plan: Plan, layout: Layout, commands_folder: str) -> None:
    if not layout.host.setup.status_line:
        return
    path, keys = _status_line(layout)
    if owner := _file_with_own_status_line(layout):
        plan.notes.append(f"{owner} has a status line of your own; it was left as it is")
    else:
        plan.edit(
            path, in_settings(layout, partial(status_line.add_status_line, keys=keys, commands_folder=commands_folder))
        )


def plan_allow_rules(plan: Plan, layout: Layout, commands_folder: str) -> None:
    if not (rules_format := layout.host.setup.rules_format):
        return
    if text := allow_rules.own_file(commands_folder, rules_format):
        plan.edit(_rules_file(layout), partial(stamps.write_file, text=text))
    else:
        add = partial(allow_rules.add_to_settings, commands_folder=commands_folder, rules_format=rules_format)
        plan.edit(_rules_file(layout), in_settings(layout, add))


def plan_update(plan: Plan, layout: Layout, commands_folder: str) -> None:
    """What was accepted before follows this installation's path."""
    if layout.host.setup.status_line and status_line.is_ours(_setting(layout, *_status_line(layout))):
        plan_status_line(plan, layout, commands_folder)
    if layout.host.setup.rules_format and _has_rules(plan, layout):
        plan_allow_rules(plan, layout, commands_folder)


def plan_removal(plan: Plan, layout: Layout) -> None:
    setup = layout.host.setup
    if setup.status_line:
        path, keys = _status_line(layout)
        remove = in_settings(layout, partial(status_line.remove_status_line, keys=keys))
        plan.edit(path, if_it_names("heimdall-sysmon", remove))
    if allow_rules.own_file("", setup.rules_format):
        plan.edit(_rules_file(layout), stamps.remove_file)
    elif setup.rules_format and _has_rules(plan, layout):
        plan.edit(_rules_file(layout), in_settings(layout, allow_rules.remove_from_settings))
    elif setup.rules_format:
        remove_all = partial(
            allow_rules.remove_whole_set,
            commands_folder=installation.commands_folder(),
            rules_format=setup.rules_format,
        )
        plan.edit(_rules_file(layout), if_it_names("heimdall-gate", in_settings(layout, remove_all)))


def _status_line(layout: Layout) -> tuple[str, tuple[str, ...]]:
    name, *keys = layout.host.setup.status_line
    return os.path.join(layout.folder, name), tuple(keys)


def _rules_file(layout: Layout) -> str:
    return os.path.join(layout.folder, layout.host.setup.rules_file)


def _file_with_own_status_line(layout: Layout) -> str | None:
    """A project's would hide the user's."""
    path, keys = _status_line(layout)
    paths = [path, _status_line(Layout(layout.host))[0]]
    paths += [os.path.join(layout.folder, name) for name in layout.host.setup.further_files]
    settings = ((path, _setting(layout, path, keys)) for path in paths)
    return next((path for path, setting in settings if setting is not None and not status_line.is_ours(setting)), None)


def _setting(layout: Layout, path: str, keys: tuple[str, ...]) -> object:
    with suppress(CannotEdit):
        return parse_settings(layout, read_text(path) or "{}").get(keys)
    return None


def _has_rules(plan: Plan, layout: Layout) -> bool:
    path, rules_format = _rules_file(layout), layout.host.setup.rules_format
    if allow_rules.own_file("", rules_format):
        return os.path.exists(path)
    return os.path.exists(path) and allow_rules.were_added(plan.memos_of(path))
