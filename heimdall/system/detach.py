"""Starting one of our own commands in the background, so that it cannot hold a caller up or become a leak."""

import os
import sys

DEADLINE_SECONDS = 600

# A timed-out gc is safe: it may be killed at any point.
_BOOTSTRAP = f"""import os, signal, sys
if os.getsid(0) != os.getpid():
    os.fork() and os._exit(0)
    os.setsid()
signal.signal(signal.SIGALRM, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_SETMASK, ())
signal.alarm({DEADLINE_SECONDS})
del sys.argv[0]
__import__("heimdall.cli." + sys.argv[0].removeprefix("heimdall-"), fromlist=["main"]).main()"""


def detach(program: str, *arguments: str, stdin: int | None = None, without: tuple[str, ...] = ()) -> None:
    """Run `program` in a session of its own, less these variables and our descriptors. May raise OSError."""
    actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
    actions += [] if stdin is None else [(os.POSIX_SPAWN_DUP2, stdin, 0)]
    actions += [(os.POSIX_SPAWN_CLOSE, descriptor) for descriptor in _inherited_descriptors()]
    argv = [sys.executable, "-P", "-c", _BOOTSTRAP, program, *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in without}
    environment.setdefault("MALLOC_ARENA_MAX", "1")  # glibc would give each thread a heap of its own.
    try:
        os.posix_spawn(sys.executable, argv, environment, file_actions=actions, setsid=True)
    except NotImplementedError:
        # Pythons from conda and uv are built against an old libc. A group of its own keeps the child safe from the
        # host until it has made its session, for which a group's leader has to fork.
        os.posix_spawn(sys.executable, argv, environment, file_actions=actions, setpgroup=0)


def _inherited_descriptors() -> list[int]:
    inherited = []
    for name in os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ():
        try:
            if int(name) > 2 and os.get_inheritable(int(name)):
                inherited.append(int(name))
        except OSError:
            continue  # The listing's own descriptor.
    return inherited
