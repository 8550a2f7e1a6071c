"""`heimdall-hook`."""

from heimdall.cli.hook.hot_spec import VERBS
from heimdall.cli.launcher import launch


def main() -> None:
    # A host takes exit code 2 as a denial, and discards the user's prompt for it.
    launch("heimdall-hook", "heimdall.cli.hook.app", VERBS, error_code=0)
