"""Running git so that it cannot be redirected, take a lock, fetch, or start a program that its config names."""

import os
import subprocess
from functools import cache

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import program_on_path

_TIMEOUT_SECONDS = 60
_KEPT_VARIABLES = ("GIT_EXEC_PATH", "GIT_CONFIG_NOSYSTEM")
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    # Replacements and grafts can make an unmerged commit look merged.
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
    "LC_ALL": "C",
}
_CONFIG = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "core.untrackedCache=false", "core.ignoreCase=false")


@cache
def _program_and_environment(home: str | None, path: str | None) -> tuple[str, dict[bytes, bytes]]:
    """A plan starts git hundreds of times, and working these out takes a third as long as that does."""
    inherited = {name: text for name, text in os.environ.items() if name[:4] != "GIT_" or name in _KEPT_VARIABLES}
    program = program_on_path("git") or "git"
    return program, {os.fsencode(name): os.fsencode(text) for name, text in (inherited | _VARIABLES).items()}


def git(git_dir: str, *arguments: str, work_tree: str | None = None, stdin: bytes = b"") -> bytes:
    """The output of a plumbing command. Raises HeimdallError if it fails."""
    program, environment = _program_and_environment(os.environ.get("HOME"), os.environ.get("PATH"))
    options = [f"--git-dir={git_dir}", f"--work-tree={work_tree or git_dir}", "--no-pager"]
    options += [word for setting in _CONFIG for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", *options, *arguments],
            executable=program,
            input=stdin,
            capture_output=True,
            cwd=work_tree or git_dir,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HeimdallError(f"git could not be run ({describe(error)})") from None
    if done.returncode:
        complaint = os.fsdecode(done.stderr).strip().partition("\n")[0] or f"exit code {done.returncode}"
        raise HeimdallError(f"git {arguments[0]} failed ({complaint})")
    return done.stdout


def git_lines(git_dir: str, *arguments: str, stdin: list[str] | None = None) -> list[str]:
    request = os.fsencode("".join(f"{line}\n" for line in stdin or ()))
    return os.fsdecode(git(git_dir, *arguments, stdin=request)).split("\n")[:-1]
