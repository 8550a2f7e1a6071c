"""`heimdall-setup`."""

from heimdall.cli.launcher import launch


def main() -> None:
    launch("heimdall-setup", "heimdall.cli.setup.app")
