"""Which failures become lessons, and which errors are the same."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.hosts.hook.lessons.commands import read_line
from heimdall.hosts.hook.lessons.fixes import Call, Edit, lessons_in
from heimdall.memory.lessons.causes import cause_in, is_same_cause, surest_word

MANAGED = "error: externally-managed-environment\n\nThis environment is externally managed\nnote: see PEP 668"
ERESOLVE = (
    "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree\nnpm error Found: react@{}\n"
    "npm error A complete log of this run can be found in: /home/{}/.npm/_logs/2026-01-02T03_04_05_678Z-debug-0.log"
)
MISSING_SCRIPT = 'npm error Missing script: "build"\nnpm error\n' + ERESOLVE.format(1, "a").rpartition("\n")[2]
DIVERGENT = "From host:a/b\n   {}  main -> origin/main\nhint: You have divergent branches\nfatal: Need to specify how to reconcile divergent branches."  # noqa: E501
ASSERTION = "E       assert 3 == 4\n\nFAILED tests/test_a.py::test_total - assert 3 == 4\n1 failed in 0.1s"
NO_UPSTREAM = "fatal: The current branch {0} has no upstream branch.\n\n    git push --set-upstream origin {0}"


def traceback(last, path="/home/a/app/scripts/report.py", line=3):
    return f'Traceback (most recent call last):\n  File "{path}", line {line}, in <module>\n    main()\n{last}'


NO_LEDGER = traceback("ModuleNotFoundError: No module named 'ledger'")
NO_TABLE = traceback("sqlite3.OperationalError: no such table: invoices")
TYPE_ERROR = traceback("TypeError: unsupported operand type(s) for +: 'int' and 'str'")


def fixes(*steps):
    """A step is a command that works, a command with its error, or `@file` for an edit."""
    calls, edits = [], []
    for time, step in enumerate(steps):
        if isinstance(step, tuple):
            calls.append(Call(time, step[0], *cause_in(step[1])))
        elif step.startswith("@"):
            edits.append(Edit(time, step[1:]))
        else:
            calls.append(Call(time, step))
    return [lesson.fix for _, lesson in lessons_in(calls, edits)]


@pytest.mark.parametrize(
    ("failed", "error", "worked"),
    [
        ("pip install tabulate", MANAGED, ".venv/bin/pip install tabulate"),
        ("pip3 install tabulate", MANAGED, ".venv/bin/python -m pip install tabulate"),
        ("pip install tabulate", MANAGED, "uv pip install tabulate"),
        ("pip install -r requirements.txt", MANAGED, "source .venv/bin/activate && pip install -r requirements.txt"),
        ("python3 scripts/report.py", NO_LEDGER, "PYTHONPATH=src python3 scripts/report.py"),
        ("python3 scripts/report.py", NO_LEDGER, "uv run python scripts/report.py"),
        ("python3 scripts/report.py", NO_LEDGER, "python3 -m scripts.report"),
        ("python report.py", "bash: python: command not found", "python3 report.py"),
        ("mvn -V package", "Error: JAVA_HOME is not defined correctly.", "JAVA_HOME=/opt/jdk mvn -V package"),
        ("./deploy.sh", "bash: ./deploy.sh: Permission denied", "bash deploy.sh"),
        ("npm install", ERESOLVE, "npm install --legacy-peer-deps"),
        ("npm ci 2>&1 | tail -5", ERESOLVE, "npm ci --legacy-peer-deps 2>&1 | tail -5"),
        ("npm install", "npm error code EUNSUPPORTEDPROTOCOL", "pnpm install"),
        (
            "npm run build",
            "FATAL ERROR: JavaScript heap out of memory",
            "NODE_OPTIONS=--max-old-space-size=8192 npm run build",
        ),
        ("npm test", "npm error enoent Could not read package.json", "cd web && npm test"),
        ("git pull origin main", DIVERGENT, "git pull --rebase origin main"),
        ("git push", NO_UPSTREAM, "git push -u origin paging"),
        ("docker-compose up -d", "bash: docker-compose: command not found", "docker compose up -d"),
        ("pytest", NO_LEDGER, "python -m pytest"),
        ("pytest tests", NO_LEDGER, "pytest tests --import-mode=importlib"),
        ("cargo build", "error: failed to download from the registry", "cargo build --offline"),
        ("pytest", ASSERTION, "TZ=UTC pytest"),
        ("npm ci", "npm error The `npm ci` command can only install with an existing lockfile", "npm install"),
    ],
)
def test_the_same_work_done_another_way_is_the_fix(failed, error, worked):
    assert fixes((failed, error), "ls", "git status", "cat README.md | head", worked) == [[worked]]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (
            [("python3 a.py", NO_TABLE), "cat README.md", "python3 manage.py migrate", "python3 a.py"],
            [["python3 manage.py migrate"]],
        ),
        ([("./a.sh", "bash: ./a.sh: Permission denied"), "ls -l", "chmod +x a.sh", "./a.sh"], [["chmod +x a.sh"]]),
        ([("pytest", NO_LEDGER), "@setup.py", "npm run lint", "pip install -e .", "pytest -q"], [["pip install -e ."]]),
        (
            [("pip install x", MANAGED), "python3 -m venv v", "v/bin/pip install x"],
            [["python3 -m venv v", "v/bin/pip install x"]],
        ),
        (
            [("python a.py", NO_LEDGER), "make docs", ("python a.py", NO_LEDGER), "uv sync", "python a.py"],
            [["uv sync"]],
        ),
        (
            [("python a.py", NO_LEDGER), "uv sync", ("python a.py", NO_TABLE), "make db", "python a.py"],
            [["uv sync"], ["make db"]],
        ),
        ([("pip install x", MANAGED), ("sudo pip install x", MANAGED), "pipx install x"], [["pipx install x"]]),
        ([("python a.py", traceback("KeyError: 'REGION'")), "@.env", "python a.py"], [["# edited .env"]]),
        ([("python a.py", traceback("KeyError: 'REGION'")), "export REGION=eu", "python a.py"], [["export REGION=eu"]]),
        (
            [
                ("git commit -m a", "fatal: unable to auto-detect email address"),
                "git config user.email a@b.c",
                "git commit -m a",
            ],
            [["git config user.email a@b.c"]],
        ),
        (
            [
                ("git add .", "fatal: Unable to create '/a/.git/index.lock': File exists."),
                "rm .git/index.lock",
                "git add .",
            ],
            [["rm .git/index.lock"]],
        ),
        (
            [("docker ps", "Cannot connect to the Docker daemon"), "sudo service docker start", "docker ps"],
            [["sudo service docker start"]],
        ),
        (
            [("python3 -c 'import ledger'", NO_LEDGER), "python3 -c 1", "pip install a", "python3 -c 'import ledger'"],
            [["pip install a"]],
        ),
        (
            [("git pull", "You are not currently on a branch."), "git checkout main", "git pull"],
            [["git checkout main"]],
        ),
        (
            [("npm test", "Error: Cannot find module 'a'"), "rm -rf node_modules", "git push", "npm ci", "npm test"],
            [["rm -rf node_modules", "npm ci"]],
        ),
    ],
)
def test_or_the_steps_that_came_before_it_worked(steps, expected):
    assert fixes(*steps) == expected


@pytest.mark.parametrize(
    "steps",
    [
        [("pytest", ASSERTION), "@src/total.py", "pytest"],
        [("pytest", ASSERTION), "@src/total.py", "git add -A", "make docs", "python -m pytest -x"],
        [("pytest", ASSERTION), "sed -i s/3/4/ src/total.py", "pytest"],
        [("pytest", ASSERTION), "git stash", "pytest"],
        [("pytest", ASSERTION), "pytest -k other"],
        [("pytest", ASSERTION), "@config.yaml", "pytest"],
        [("pytest", NO_LEDGER), "pytest tests/test_other.py"],
        [("npm test", "Tests: 1 failed\nexpect(received).toBe(expected)"), "@a.js", "npm test -- --silent"],
        [("python a.py", TYPE_ERROR), "@a.py", "python b.py", "python a.py --all"],
        [("python a.py", TYPE_ERROR), "cat > a.py <<EOF\nx\nEOF", "make docs", "python a.py"],
        [("python a.py", TYPE_ERROR), "python - <<EOF\nopen('a.py', 'w')\nEOF", "python a.py"],
        [("cargo build", "error[E0308]: mismatched types"), "@src/main.rs", "cargo fmt", "cargo build"],
        [("ruff check", "a.py:1:8: error: `os` imported but unused"), "ruff check --fix", "ruff check"],
        [("make docs", "make: *** No rule to make target 'docs'.  Stop."), "git status", "ls docs", "mkdir docs"],
        [("make docs", "make: *** No rule to make target 'docs'.  Stop."), "make test"],
        [("git fetch", "fatal: unable to access the remote: Could not resolve host"), "git fetch"],
        [("npm install", ERESOLVE), "npm install --help", "npm install --dry-run", "npm ls react"],
        [("pip install tabulate", MANAGED), "pip list", "apt-get install jq"],
        [("cat a.txt", "cat: a.txt: No such file or directory"), "touch a.txt", "cat a.txt"],
        [("git push", " ! [rejected] main -> main (fetch first)"), "git push --force"],
        [("npm run build", "npm error code EAI_AGAIN"), "git push origin main", "make docs", "npm run build"],
        [("python a.py", NO_TABLE), "rm -rf data/uploads", "git add a.py", "python a.py"],
        [("pytest", TYPE_ERROR), "@a.py", "mkdir -p docs", "pip install a", "python -m pytest"],
        [("pytest", NO_LEDGER), "@a.py", "cp a.py /tmp/a.bak", "timeout 60 pytest"],
        [("pytest", NO_LEDGER), "pytest --ignore=tests/old"],
        [("git show nope", "fatal: bad revision 'nope'"), "git fetch", "git show nope"],
        [("pip install x", MANAGED), *["ls"] * 20, "pipx install x"],
    ],
)
def test_no_lesson(steps):
    assert fixes(*steps) == []


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (NO_LEDGER, traceback("ModuleNotFoundError: No module named 'ledger'", "/tmp/tmpk3j_x9/b.py", 71)),
        (NO_LEDGER, "collected 0 items\nE   ModuleNotFoundError: No module named 'ledger'\n1 error in 0.2s"),
        (ERESOLVE.format("18.2.0", "ann"), "\x1b[31m" + ERESOLVE.format("19.0.1", "bo").replace("\n", "\r\n")),
        (DIVERGENT.format("1a2b3c4..5d6e7f8"), DIVERGENT.format("deadbee..0123abc")),
        (NO_UPSTREAM.format("paging"), NO_UPSTREAM.format("fix-login")),
        (
            "Error: listen EADDRINUSE: address already in use :::3000",
            "Error: listen EADDRINUSE: address already in use :::5173",
        ),
        ("a.c:3:10: fatal error: zlib.h: No such file", "src/io/b.c:41:1: fatal error: zlib.h: No such file"),
        ("scripts/a.sh: line 4: jq: command not found", "/bin/bash: line 1: jq: command not found"),
        ("/usr/bin/python3: No module named pytest", "/opt/v/bin/python3.12: No module named pytest"),
        ("Error: EACCES: permission denied, mkdir '/usr/lib/a'", "Error: EACCES: permission denied, mkdir '/opt/b/c'"),
        (
            "fatal: Unable to create '/a/.git/index.lock': File exists.",
            "fatal: Unable to create '/b/c/.git/index.lock': File exists.",
        ),
        (
            "2026-01-02T03:04:05Z ERROR lock held by job 4f9a1c2e77",
            "2026-11-12T23:14:15Z ERROR lock held by job a0b1c2d3e4",
        ),
        ("error: needs node v20.1.0, found v18.2.0", "error: needs node v22.0.0, found v16.20.2"),
    ],
)
def test_the_same_error_with_other_paths_and_numbers(first, again):
    one, other = cause_in(first).text, cause_in(again).text
    assert is_same_cause(one, other) and surest_word(other) in one.lower()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (NO_LEDGER, NO_LEDGER.replace("ledger", "tomlkit")),
        (NO_TABLE, NO_TABLE.replace("invoices", "users")),
        (traceback("KeyError: 'FEED_TOKEN'"), traceback("KeyError: 'total'")),
        (ERESOLVE, MISSING_SCRIPT),
        (MISSING_SCRIPT, MISSING_SCRIPT.replace("build", "lint")),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379"),
        tuple(
            f"{line}\nerror: failed to push some refs to 'a'"
            for line in ("! [rejected] a (fetch first)", "hook denied it")
        ),
        tuple(
            f"a.c:(.text+0x1): undefined reference to `{name}'\ncollect2: error: ld returned 1 exit status"
            for name in ("sqrt", "foo")
        ),
        ("bash: jq: command not found", "bash: yq: command not found"),
        ("Error: Cannot find module '@a/core'", "Error: Cannot find module '@a/cli'"),
        (
            "npm error code E404\nnpm error 404 Not Found - GET https://r/a",
            "npm error code E404\nnpm error 404 Not Found - GET https://r/b",
        ),
        ("a.c:1:1: fatal error: zlib.h: No such file", "a.c:1:1: fatal error: png.h: No such file"),
    ],
)
def test_another_error(one, other):
    assert not is_same_cause(cause_in(one).text, cause_in(other).text)


@pytest.mark.parametrize(
    "output", ["", "\n", "make: *** [Makefile:3: all] Error 1", "Command failed with exit code 1."]
)
def test_what_any_failure_prints_is_no_cause(output):
    assert cause_in(output) is None


@given(
    st.lists(st.sampled_from([*"'\"/\\:|>\n (", "error: ", "E ", "git ", "-m ", "python ", "x1", "\x1b[", "é"])).map(
        "".join
    )
)
def test_any_text_is_read(text):
    cause = cause_in(text)
    assert cause is None or (cause.text.isprintable() and is_same_cause(cause.text, cause.text))
    assert all(work.names for work in read_line(text).work)
