"""`heimdall-gate`. Its verdict is asked for before every build, and its waiters share the memory that they wait for."""

from heimdall.cli.gate.hot_spec import VERBS
from heimdall.cli.launcher import launch


def main() -> None:
    launch("heimdall-gate", "heimdall.cli.gate.app", VERBS, outlives_dead_mounts=True)
