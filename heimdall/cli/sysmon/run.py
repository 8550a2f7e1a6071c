"""The read-only modes of `heimdall-sysmon`."""

from __future__ import annotations

from heimdall.cli.views import output
from heimdall.health.checkup import SETTING_PREFIXES, check_health


def run(quiet: bool = False, as_json: bool = False, agents: bool = False) -> int:
    if agents:
        from heimdall.cli.sysmon.agents import list_sessions

        return list_sessions(as_json)
    output.check_settings(*SETTING_PREFIXES)
    health = check_health(brief=quiet and not as_json)
    if quiet and not as_json and not health.needs_action:
        return health.exit_code
    from heimdall.cli.views import health_view

    if as_json:
        output.say_json(health_view.document(health))
    elif quiet:
        output.say(*health_view.brief(health))
    else:
        health_view.show(health)
    return health.exit_code
