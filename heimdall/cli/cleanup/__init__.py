"""`heimdall-cleanup`."""

from heimdall.cli.cleanup.hot_spec import VERBS
from heimdall.cli.launcher import launch


def main() -> None:
    launch("heimdall-cleanup", "heimdall.cli.cleanup.app", VERBS)
