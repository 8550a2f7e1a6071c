"""Removes each guard in a copy of the package, and says whether its tests then fail."""

import os
import shutil
import subprocess
import sys

from mutation.guards import GUARDS

from support import CHECKOUT
from support.isolation import is_isolated

# Inside the checkout, which is all that an isolated test can still see.
COPY = CHECKOUT / ".venv" / "mutant"


def is_noticed(guard):
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(CHECKOUT / "heimdall", COPY / "heimdall")
    source = COPY / "heimdall" / guard.file
    source.write_text(source.read_text().replace(guard.code, guard.without, 1))
    file, _, selection = guard.tests.partition(" ")
    runner = ["bats", "-f"] if file.endswith(".bats") else ["pytest", "-xq", "-k"]
    command = [*runner, selection, CHECKOUT / "test" / file]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(COPY)}, capture_output=True, text=True)
    # A mutant that merely crashes proves nothing about the tests.
    return done.returncode == 1 and not any(crash in done.stdout for crash in ("internal error", "SyntaxError"))


def main():
    if not is_isolated():
        sys.exit("code without its guards runs only in the sandbox: start this with test/mutation/run")
    if is_noticed(GUARDS[-1]._replace(without=GUARDS[-1].code)):
        sys.exit("the tests fail even with every guard in place")
    missed = 0
    for guard in GUARDS:
        if sys.argv[1:] and not any(word in guard.fault for word in sys.argv[1:]):
            continue
        noticed = is_noticed(guard)
        missed += not noticed
        print("noticed" if noticed else "MISSED ", guard.fault, flush=True)
    shutil.rmtree(COPY, ignore_errors=True)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
