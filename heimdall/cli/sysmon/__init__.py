"""`heimdall-sysmon`."""

from __future__ import annotations

from heimdall.cli.launcher import launch

HOT: dict[tuple[str, ...], dict[str, bool]] = {
    (): {},
    ("--quiet",): {"quiet": True},
    ("-q",): {"quiet": True},
    ("--json",): {"as_json": True},
    ("--agents",): {"agents": True},
    ("--agents", "--json"): {"agents": True, "as_json": True},
}


def _shortcut(arguments: list[str]) -> int | None:
    options = HOT.get(tuple(arguments))
    if options is None:
        return None
    from heimdall.cli.sysmon.run import run

    return run(**options)


def main() -> None:
    launch("heimdall-sysmon", "heimdall.cli.sysmon.app", _shortcut)
