"""`heimdall-gate allow`: let a command run that the hook holds back."""

from heimdall.base.errors import HeimdallError, UsageError, describe
from heimdall.base.text import is_hex, shorten
from heimdall.cli.views import output
from heimdall.gate.queue import allowance


def allow(call: str | None) -> int:
    if call is not None and (len(call) != 8 or not is_hex(call.lower())):
        raise UsageError(f"{shorten(call, 40)!r} is not an id from a denial; leave it out for the next held command")
    output.check_settings(mutating=True, is_a_way_out=True)
    try:
        allowance.grant(call.lower() if call else allowance.NEXT)
    except OSError as error:
        raise HeimdallError(f"cannot note it ({describe(error)}); HEIMDALL_NO_GATE=1 turns the gate off") from None
    which = "That command" if call else "The next command that the hook holds back"
    output.say(f"{which} will run without waiting for RAM, once, within the hour. Tell the agent to try again.")
    return 0
