"""Running the installed commands as a user would."""

import os
import shutil
import subprocess
import sys

import pytest

HEAVY_MODULES = {
    "dataclasses",
    "pathlib",
    "prompt_toolkit",
    "psutil",
    "rich",
    "sqlmodel",
    "structlog",
    "subprocess",
    "typer",
    "typing",
}


def script(name):
    return os.path.join(os.path.dirname(sys.executable), name)


def run(name, *arguments, env=None, stdin="", timeout=60, **options):
    """Run a console script. `env` adds variables, or removes those set to None."""
    return run_argv([script(name), *arguments], env=env, stdin=stdin, timeout=timeout, **options)


def run_argv(argv, env=None, stdin="", timeout=60, **options):
    require(argv[0])
    variables = {name: str(value) for name, value in (os.environ | (env or {})).items() if value is not None}
    done = subprocess.run(
        [str(word) for word in argv],
        env=variables,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
        **options,
    )
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
    return done


def run_through_typer(name, *arguments, **options):
    """Run a command with its hot table switched off, to compare the two routes."""
    app = f"heimdall.cli.{name.removeprefix('heimdall-')}.app"
    code = f"from heimdall.cli.launcher import launch; launch({name!r}, {app!r})"
    return run_argv([sys.executable, "-c", code, *arguments], **options)


def imported_modules(name, *arguments, **options):
    """The modules that one run of a console script imports."""
    done = run_argv([sys.executable, "-X", "importtime", script(name), *arguments], **options)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines() if line.startswith("import time:")}


def require(*programs):
    """For the tools that some tests drive, such as strace and tmux. A path is ours, and must simply be there."""
    for program in map(str, programs):
        if "/" not in program and not shutil.which(program):
            unavailable(f"it needs {program}")


def unavailable(reason):
    """Skip a test that this machine cannot run. CI must run them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip this test: {reason}")
    pytest.skip(reason)
