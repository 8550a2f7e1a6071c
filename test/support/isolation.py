"""Private pid and mount namespaces in which the real processes, home folder and temp folders do not exist."""

import ctypes
import os
import pwd
import shutil
import signal
import sys
import traceback

from support import CHECKOUT

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWPID = 0x20000, 0x10000000, 0x20000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
PR_SET_PDEATHSIG = 1
UNAVAILABLE = 77
# Exists only on the tmpfs that hides the real /tmp, so no variable can fake being isolated.
MARKER = "/tmp/.heimdall-sandbox"

REAL_HOMES = {os.environ.get("HOME", ""), pwd.getpwuid(os.getuid()).pw_dir}
_libc = ctypes.CDLL(None, use_errno=True)


def is_isolated():
    return os.path.exists(MARKER)


def scratch_environment(folder):
    """The variables of a user whose home and temp folder are under `folder`, with no Heimdall or agent settings."""
    home, temp = os.path.join(folder, "home"), os.path.join(folder, "tmp")
    os.makedirs(home, exist_ok=True)
    os.makedirs(temp, exist_ok=True)
    ours = ("HEIMDALL_", "HMD_", "CLAUDE", "QWEN", "GEMINI", "CODEX", "OPENCODE", "CURSOR", "GIT_", "XDG_", "WSL")
    dropped = (*ours, "ZDOTDIR", "NO_COLOR", "USERPROFILE", "TMUX", "SANDBOX")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return kept | {
        "HOME": home,
        "TMPDIR": temp,
        "HMD_GC_TMP_ROOTS": temp,
        "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    }


def mount(source, target, kind="", flags=0, options=""):
    _check(_libc.mount(*map(os.fsencode, (source, target, kind)), flags, options.encode() or None), f"mount {target}")


def make_read_only(target):
    """Not through mount(8), which repeats options that a user namespace refuses."""
    mount("none", target, flags=MS_REMOUNT | MS_RDONLY)


def run_isolated(work, keep=()):
    """Call `work` as pid 2 of new namespaces and return its exit code. Whatever it leaves running ends with it.

    Paths in `keep`, the checkout and this Python stay visible. Returns UNAVAILABLE where there are no namespaces.
    """

    def outside():
        try:
            _unshare()
        except (OSError, AttributeError) as error:
            print(f"private namespaces are not available here: {error}", file=sys.stderr)
            return UNAVAILABLE
        return _wait(_fork(init))

    def init():
        try:
            mount("none", "/", flags=MS_REC | MS_PRIVATE)
            mount("proc", "/proc", "proc")
            _hide_real_folders([CHECKOUT, sys.prefix, sys.base_prefix, *_node_folder(), *keep])
        except OSError as error:
            print(f"private mounts are not available here: {error}", file=sys.stderr)
            return UNAVAILABLE
        return _wait(_fork(work), reap_orphans=True)

    return _wait(_fork(outside))


def _check(result, what):
    if result:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")


def _unshare():
    uid, gid = os.getuid(), os.getgid()
    _check(_libc.unshare(CLONE_NEWNS | CLONE_NEWPID | (CLONE_NEWUSER if uid else 0)), "unshare")
    if uid:
        for name, text in (("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1")):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)


def _node_folder():
    """Version managers keep it in the home folder."""
    node = shutil.which("node")
    return [os.path.dirname(node)] if node else []


def _hide_real_folders(keep):
    folder = os.getcwd()
    handles = {path: os.open(path, os.O_PATH) for path in sorted({os.path.realpath(path) for path in keep})}
    for real in sorted({"/tmp", "/var/tmp", *REAL_HOMES} - {"", "/"}):
        if os.path.isdir(real):
            mount("tmpfs", real, "tmpfs", options="mode=1777")
    for path, handle in handles.items():
        if not os.path.exists(path):
            os.makedirs(path)
            mount(f"/proc/self/fd/{handle}", path, flags=MS_BIND | MS_REC)
        os.close(handle)
    os.chdir(folder if os.path.isdir(folder) else "/tmp")
    open(MARKER, "w").close()


def _fork(work):
    sys.stdout.flush()
    sys.stderr.flush()
    if pid := os.fork():
        return pid
    code = 1
    try:
        if sys.platform == "linux":
            _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        code = work() or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def _wait(pid, reap_orphans=False):
    while True:
        ended, status = os.waitpid(-1 if reap_orphans else pid, 0)
        if ended == pid:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
