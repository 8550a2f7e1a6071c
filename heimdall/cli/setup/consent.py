"""The user's standing yes to end proven strays. It is a file, as a host that a dock started sees no shell variable."""

import os
import sys
from contextlib import suppress

from heimdall import settings
from heimdall.base.errors import HeimdallError, describe
from heimdall.cli.views import output

_WHAT = "MCP servers, headless browsers and test workers that have provably outlived their agent"


def settle(is_given: bool, may_ask: bool, dry_run: bool) -> None:
    path = settings.marker_path(settings.AUTO_STRAYS)
    if os.path.lexists(path):
        return
    if dry_run:
        output.say(*([f"Would create {path}, so that {_WHAT} are ended unasked."] if is_given else []))
    elif is_given or (may_ask and sys.stdin.isatty() and output.agrees(f"Also end {_WHAT}, unasked? [y/N] ")):
        try:
            settings.make_private_folder()
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise HeimdallError(f"cannot create {path} ({describe(error)}); set HEIMDALL_AUTO_STRAYS=1") from None
        if settings.ends_strays_unasked():
            output.say(f"Proven strays will be ended as sessions start and end. To stop that, delete {path}.")
        else:
            output.say("Your setting of HEIMDALL_AUTO_STRAYS still keeps strays from being ended; remove it.")
    elif not settings.ends_strays_unasked():
        output.say(
            "Strays are only reported. `heimdall-setup install --auto-strays` lets the hooks end the proven ones."
        )


def withdraw() -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(settings.marker_path(settings.AUTO_STRAYS))
