"""With a guard switched off, its own test fails. Code without its guards runs only in the private namespaces."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from mutation.guards import GUARDS
from support import CHECKOUT
from support.commands import unavailable

# A stand-in that merely crashes, or a function that has been renamed, proves nothing about the tests.
CRASH = re.compile(r"internal error|\b(Attribute|Import|Name|Syntax)Error\b|TypeError: \S+\(\)")


def runner(file):
    if not file.endswith(".bats"):
        return [sys.executable, "-m", "pytest", "-xq", "--tb=line", "-p", "no:xdist", "-p", "no:cacheprovider", "-k"]
    bats = shutil.which("bats", path=f"{os.environ['PATH']}:{CHECKOUT}/.venv/bats/node_modules/bats/bin")
    return [bats or unavailable("it needs bats, which test/run installs"), "-f"]


@pytest.mark.isolated
@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard.fault)
def test_a_test_fails_without_the_guard(guard):
    file, _, selection = guard.tests.partition(" ")
    assert (CHECKOUT / "test" / file).exists()
    switch = {"PYTHONPATH": str(CHECKOUT / "test/mutation/switch"), "GUARD_OFF": guard.fault}
    command = [*runner(file), selection, CHECKOUT / "test" / file]
    done = subprocess.run(command, env=os.environ | switch, capture_output=True, text=True, errors="replace")
    noticed = re.search(r"^(FAILED|not ok) ", done.stdout, re.MULTILINE) and "may not skip" not in done.stdout
    if not noticed and "SKIPPED" in done.stdout:
        unavailable("the guard's own test cannot run here")
    assert noticed and not CRASH.search(done.stdout + done.stderr), done.stdout + done.stderr
