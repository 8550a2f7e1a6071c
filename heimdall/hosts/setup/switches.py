"""The settings with which a user turned all of a host's hooks off, knowingly or not."""

import json
import os
import tomllib
from contextlib import suppress
from functools import reduce

from heimdall.hosts.setup.files.json_text import BOM, JsonText
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import CannotEdit, read_text
from heimdall.known.hosts import Setup


def switched_off(*layouts: Layout) -> list[str]:
    """A clause for each file of theirs that does it."""
    found = {}
    for layout in (layout for layout in layouts if not layout.has_plugin):
        setup = layout.host.setup
        for path in (os.path.join(layout.folder, name) for name in (setup.hooks_file, *setup.further_files)):
            with suppress(CannotEdit, ValueError, RecursionError):
                found[path] = _switch_in(_settings_in(path), setup)
    return [f"{path} has {switch}" for path, switch in found.items() if switch]


def _settings_in(path: str) -> object:
    text = read_text(path) or ""
    return tomllib.loads(text.removeprefix(BOM)) if path.endswith(".toml") else JsonText(text or "{}", True).get(())


def _switch_in(document: object, setup: Setup) -> str | None:
    keys = setup.sandbox_without_hooks
    sandbox = _at(document, keys) if keys else None
    if sandbox not in (None, False, "", "off", "none") and _at(sandbox, ("enabled",)) is not False:
        return f'the sandbox "{".".join(keys)}"'
    for keys, off in setup.hook_switches:
        if isinstance(value := _at(document, keys), bool):
            return f'"{".".join(keys)}": {json.dumps(off)}' if value is off else None
    return None


def _at(document: object, keys: tuple[str, ...]) -> object:
    return reduce(lambda found, key: found.get(key) if isinstance(found, dict) else None, keys, document)
