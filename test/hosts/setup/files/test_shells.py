import shutil
import subprocess

import pytest

from heimdall.hosts.setup.apply import apply_install
from heimdall.hosts.setup.files import shells
from heimdall.hosts.setup.plan import Plan
from support.commands import unavailable

pytestmark = pytest.mark.isolated

ASK_FOR_COMPLETION = {
    "bash": "complete -p heimdall-gate",
    "zsh": "print $_comps[heimdall-gate]",
    "fish": "function heimdall-gate; end; complete -C 'heimdall-gate --js' && echo heimdall-gate",
}


@pytest.mark.parametrize("shell", shells.SHELLS)
def test_the_check_runs_in_interactive_shells_only_and_never_fails_one(shell, scratch):
    if not shutil.which(shell):
        unavailable(f"it needs {shell}")
    check = scratch / "it's a \\ folder" / "check"
    check.parent.mkdir()
    check.write_text('#!/bin/sh\necho "checked $1"; exit 2\n')
    check.chmod(0o755)
    plan = Plan()
    shells.plan_shell(plan, shell, str(check))
    apply_install(plan)
    # Left to itself, a first fish reads every man page in the background.
    (scratch / "home/.local/share/fish/generated_completions").mkdir(parents=True)

    def start(*arguments):
        done = subprocess.run(
            [shell, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, start_new_session=True
        )
        assert done.returncode == 0 and "heimdall" not in done.stderr and "folder" not in done.stderr, done.stderr
        return done.stdout

    assert start("-c", f"source {shells.start_up_file(shell)}") == ""
    assert "checked --quiet" in start("-i", "-c", "true")
    check.unlink()
    assert "checked" not in start("-i", "-c", "true")
    if len(plan.changes()) > 1:
        assert "heimdall-gate" in start("-i", "-c", ASK_FOR_COMPLETION[shell])
