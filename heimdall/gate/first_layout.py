"""Rescues a `heimdall-gate run` of the package's first layout that was waiting when Heimdall was upgraded.

It loads the rest of its code only as its wait ends, and would get ours, which does not fit what it has. So each module
that it asks for by then imports this one first. Nothing has run yet, so it can start again as this release.
"""

import os
import sys

if "heimdall.gate.ledger" in sys.modules and "heimdall.cli.gate.run" in sys.modules:
    if "heimdall.gate.hogs" in sys.modules:  # It asks for that only to explain a timeout.
        from heimdall.base.errors import HeimdallError

        raise HeimdallError("timed out waiting for memory; the command was not started", 75)
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
