"""Whether this runs in an agent's sandbox, which shares the user's files but hides the user's processes.

A plain container is none: what it cannot see does not use its files either.
"""

from __future__ import annotations

import os

from heimdall.base.record import Record
from heimdall.known.hosts import ALL_HOSTS
from heimdall.system import IS_MACOS
from heimdall.system.processes.procfs import Procfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from heimdall.system.processes.record import Process

_SANDBOX_TOOLS = ("bwrap", "firejail", "nsjail", "minijail")


class Confinement(Record):
    """How this pid namespace came about."""

    init_is_from_agent: bool | None = False  # pid 1 has an agent's marker; None if that may not be read
    caller_is_from_agent: bool = False
    gains_no_privileges: bool = False  # which seccomp and Landlock need, and a container seldom has
    maps_one_user: bool = False  # who is not root, as in a namespace that an ordinary user made
    init_descends_from: tuple[str, ...] = ()  # the hosts whose markers pid 1 has


def find_sandbox(init: Process | None) -> str | None:
    """The sign that this is a sandbox, if there is one. `init` is pid 1."""
    if sign := variable_sign(os.environ):
        return sign
    if IS_MACOS:
        return None
    if Procfs().is_ours() is False:
        return "/proc is that of another pid namespace"
    return init_sign(init.name, _read_confinement) if init else None


def variable_sign(variables: Mapping[str, str]) -> str | None:
    for host in ALL_HOSTS:
        for name, start in host.sandbox.variables:
            if (value := variables.get(name, "")) not in ("", "0") and value.startswith(start):
                return f"{name} is set"
    return None


def init_sign(name: str, read_confinement: Callable[[], Confinement]) -> str | None:
    # A program that is run from a descriptor is named after its number.
    if name.isdigit() or name.startswith(_SANDBOX_TOOLS):
        return f"pid 1 is the sandbox helper {name}"
    if name in ("systemd", "init"):
        return None
    found = read_confinement()
    is_confined_call = found.caller_is_from_agent and found.gains_no_privileges
    # The same name can be the agent itself, as a container's pid 1. Only another host can have started that one.
    namesake = next((host.name for host in ALL_HOSTS if name.startswith(host.sandbox.inits)), None)
    is_the_agent = found.init_is_from_agent is False or namesake not in (found.init_descends_from or (namesake,))
    if namesake and (not is_the_agent or found.maps_one_user or is_confined_call):
        return f"pid 1 is the sandbox helper {name}"
    return "an agent confined this call to its own processes" if found.init_is_from_agent and is_confined_call else None


def _read_confinement() -> Confinement:
    procfs = Procfs()
    keys = [key for host in ALL_HOSTS for key in host.signature.variables]
    inits = procfs.environment(1, keys)
    users = (procfs.file("self", "uid_map") or b"").split()
    return Confinement(
        None if inits is None else bool(inits),
        any(key in os.environ for key in keys),
        b"\nNoNewPrivs:\t1" in (procfs.file("self", "status") or b""),
        len(users) == 3 and users[0] != b"0" and users[2] == b"1",
        tuple(host.name for host in ALL_HOSTS if any(key in (inits or ()) for key in host.signature.variables)),
    )
