"""`heimdall-sysmon`."""

from heimdall.cli.launcher import launch
from heimdall.cli.sysmon.hot_spec import VERBS


def main() -> None:
    launch("heimdall-sysmon", "heimdall.cli.sysmon.app", VERBS, outlives_dead_mounts=True)
