"""`--watch`: the live view. `snapshot` observes, `items` and `state` decide, `actions` acts and `screen` renders."""

import os
import sys

from heimdall.base.errors import UsageError
from heimdall.cli.views import output
from heimdall.health.checkup import SETTING_PREFIXES


def run_watch() -> int:
    if not output.is_terminal():
        raise UsageError("--watch needs a terminal; for a file or a pipe use --json or --prometheus")
    output.check_settings(*SETTING_PREFIXES)
    from heimdall.cli.sysmon.watch.app import LiveView

    if sys.stdin.isatty():
        return LiveView(sys.stdin).run()
    # Keys come from the terminal that shows the view, never from a pipe that might say yes.
    with open(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDONLY | os.O_NOCTTY)) as keyboard:
        return LiveView(keyboard).run()
