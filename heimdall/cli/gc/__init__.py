"""`heimdall-gc`."""

from heimdall.cli.gc.hot_spec import VERBS
from heimdall.cli.launcher import launch


def main() -> None:
    launch("heimdall-gc", "heimdall.cli.gc.app", VERBS, outlives_dead_mounts=True)
