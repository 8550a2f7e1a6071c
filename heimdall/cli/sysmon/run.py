"""What `heimdall-sysmon` does. Each mode but the report loads its code only when it is used."""

import sys

from heimdall.base.errors import only_one
from heimdall.cli.views import output
from heimdall.health.checkup import SETTING_PREFIXES, check_health

MAX_ROW_CHARACTERS = 1 << 16


def run(
    as_json: bool,
    quiet: bool,
    agents: bool,
    incidents: bool,
    line: bool,
    watch: bool,
    prometheus: bool,
    reap: bool,
    dry_run: bool,
    **filters: bool,
) -> int:
    filters = {"--" + name.replace("_", "-"): is_chosen for name, is_chosen in filters.items()}
    without_json = {"--line": line, "--watch": watch, "--prometheus": prometheus, **filters}
    mode = only_one({"--reap-hmd-orphans": reap, "--agents": agents, "--incidents": incidents, **without_json})
    only_one({"--json": as_json, **without_json})
    if line:
        from heimdall.cli.sysmon.line import print_line

        return print_line()
    if incidents:
        from heimdall.cli.sysmon.incidents import list_incidents

        return list_incidents(as_json)
    if watch:
        from heimdall.cli.sysmon.watch import run_watch

        return run_watch()
    if prometheus:
        from heimdall.cli.sysmon.prometheus import print_metrics

        return print_metrics()
    if reap:
        from heimdall.cli.sysmon.reap import run_self_reap

        return run_self_reap(dry_run, quiet, as_json)
    if agents:
        from heimdall.cli.sysmon.agents import list_sessions

        return list_sessions(as_json)
    return _filter(mode) if mode else _report(quiet, as_json)


def _report(quiet: bool, as_json: bool) -> int:
    output.check_settings(*SETTING_PREFIXES)
    health = check_health(brief=quiet and not as_json)
    if quiet and not as_json and not health.needs_action:
        return health.exit_code
    from heimdall.cli.views import health_view

    if quiet and not as_json:
        output.say(*health_view.brief(health))
        return health.exit_code
    from heimdall.cli.views import flight_view

    outlook = flight_view.look_back_and_ahead()
    if as_json:
        output.say_json(health_view.document(health) | flight_view.document(outlook))
    else:
        health_view.show(health, *flight_view.sections(outlook))
    return health.exit_code


def _filter(flag: str) -> int:
    from heimdall.health import filters
    from heimdall.health.own_orphans import current_places

    output.check_settings(*filters.SETTING_PREFIXES)
    places = current_places()
    is_row_start = True
    while piece := sys.stdin.readline(MAX_ROW_CHARACTERS):
        if is_row_start and (pid := filters.matching_pid(flag, piece, places)):
            output.say(str(pid))
        is_row_start = piece.endswith("\n")
    return 0
