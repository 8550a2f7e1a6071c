import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.gate.workload import parts_of, parts_of_line, work_in
from heimdall.watcher.matching import SAME_PROGRAM, SAME_WORDS, UNRELATED, likeness


@pytest.mark.parametrize(
    ("line", "argv", "expected"),
    [
        ("npm test", ["bash", "-c", "source snapshot.sh && eval 'npm test' < /dev/null && pwd -P"], SAME_WORDS),
        ("cd web && CI=1 npm test | tail", ["npm test"], SAME_WORDS),
        ("python3 job.py tests/*.py $OUT", ["/usr/bin/python3.12", "job.py", "tests/a.py", "out"], SAME_WORDS),
        ("./ci.sh 'it is'", ["/bin/sh", "./ci.sh", "it is"], SAME_WORDS),
        ("make all", ["make", "clean"], SAME_PROGRAM),
        ("node -v", ["node", "server.js"], SAME_PROGRAM),
        ("npm test", ["npm", "exec", "kit@latest"], SAME_PROGRAM),
        ("python3 - <<EOF\n1\nEOF", ["python3", "-u", "train.py"], SAME_PROGRAM),
        ("python3 - <<EOF\n1\nEOF", ["python3", "-"], SAME_WORDS),
        ("pytest . -k 'not slow'", ["bash", "-c", "eval " + shlex.quote("pytest . -k 'not slow'")], SAME_WORDS),
        ("ls", ["python3", "my-tools.py"], UNRELATED),
        (": >log", ["node", "server.js"], UNRELATED),
        ("npx vitest", ["node (vitest)"], SAME_WORDS),
        ("make all", ["node", "server.js"], UNRELATED),
        ("claude -p hi", ["sh", "-c", "/bin/heimdall-hook --host claude -p hi"], UNRELATED),
    ],
)
def test_likeness(line, argv, expected):
    assert likeness(work_in(parts_of_line(line)), argv) == expected


@given(st.lists(st.text(st.characters(codec="ascii"), max_size=300), max_size=5))
def test_however_a_host_quotes_a_command_it_is_recognised(arguments):
    argv = ["tool", *arguments]
    assert likeness(work_in(parts_of(argv)), ["sh", "-c", shlex.quote(shlex.join(argv))]) == SAME_WORDS


@pytest.mark.isolated
def test_a_pipelines_orphan_is_told_from_a_server_without_a_late_import():
    script = """import os, subprocess, sys
from types import SimpleNamespace as Made
from heimdall.watcher import loop, tracker
loop.load_everything()
orphan, loaded = subprocess.Popen(["cat"], stdin=subprocess.PIPE), set(sys.modules)
call = Made(told=Made(command="yes | cat &"), hosts=[Made(pid=os.getpid())])
assert not tracker._reads_its_pipeline(orphan, call)
call.hosts = [Made(pid=os.getppid())]
assert tracker._reads_its_pipeline(orphan, call)
assert set(sys.modules) == loaded
"""
    subprocess.run([sys.executable, "-c", script], check=True)
