"""The settings with which a user turned all of a host's hooks off, knowingly or not."""

import json
import os
import tomllib
from contextlib import suppress

from heimdall.hosts.setup.files.json_text import BOM, JsonText, value_at
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import CannotEdit, read_text
from heimdall.known.hosts import Setup


def switched_off(layout: Layout) -> list[str]:
    """A clause for each file that does it."""
    setup, found = layout.host.setup, []
    for name in () if layout.has_plugin else (setup.hooks_file, *setup.further_files):
        path = os.path.join(layout.folder, name)
        with suppress(CannotEdit, ValueError, RecursionError):
            if switch := _switch_in(_settings_in(path), setup):
                found.append(f"{path} has {switch}")
    return found


def _settings_in(path: str) -> object:
    text = read_text(path) or ""
    return tomllib.loads(text.removeprefix(BOM)) if path.endswith(".toml") else JsonText(text or "{}", True).value


def _switch_in(document: object, setup: Setup) -> str | None:
    keys = setup.sandbox_without_hooks
    sandbox = value_at(document, keys) if keys else None
    if sandbox not in (None, False, "", "off", "none") and value_at(sandbox, ("enabled",)) is not False:
        return f'the sandbox "{".".join(keys)}"'
    for keys, off in setup.hook_switches:
        if isinstance(value := value_at(document, keys), bool):
            return f'"{".".join(keys)}": {json.dumps(off)}' if value is off else None
    return None
