"""The body of `test/sandbox`."""

import os
import signal
import sys

from support.isolation import run_isolated, scratch_environment


def main(arguments):
    keep = []
    while arguments[:1] == ["--keep"]:
        keep.append(arguments[1])
        arguments = arguments[2:]
    command = arguments or [os.environ.get("SHELL", "sh")]

    def work():
        for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        environment = scratch_environment("/tmp/sandbox")
        os.execvpe(command[0], command, environment)

    # Ctrl-C is for the command, which gets it from the terminal too.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(run_isolated(work, keep))
