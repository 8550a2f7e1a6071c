"""The plugin that stands in for hooks on a host that has none."""

import json
import re

from heimdall.hosts.setup.files.hook_entries import usual_wait
from heimdall.hosts.setup.files.skills import DATA
from heimdall.hosts.setup.files.stamps import stamped
from heimdall.known.hosts import Host

_COMMAND = re.compile(r'^const COMMAND = \[("(?:[^"\\]|\\.)*")', re.MULTILINE)


def plugin_text(program: str, host: Host) -> str:
    text = (DATA / "plugins" / f"{host.name}.js").read_text("utf-8")
    values = {
        "COMMAND": [program, "--host", host.name],
        "TOOLS": list(host.hooks.tools),
        "WAIT_SECONDS": usual_wait(host),
    }
    for name, value in values.items():
        before, start, rest = text.partition(f"const {name} = ")
        text = before + start + json.dumps(value) + rest[rest.index(";") :]
    return stamped(text, comment="//")


def program_in(text: str) -> str | None:
    try:
        return str(json.loads(found[1])) if (found := _COMMAND.search(text)) else None
    except ValueError:
        return None
