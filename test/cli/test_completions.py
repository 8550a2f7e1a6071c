"""The completion files, installed by heimdall-setup and used with real key presses."""

import os
import shutil
import subprocess

import pytest

from heimdall.cli.reference.files import CHECKOUT, read_programs
from support.commands import run, unavailable
from support.tab import Shell

pytestmark = pytest.mark.isolated

PROGRAMS = [program for names in read_programs() for program in names]

# What is typed, and what one Tab adds.
CASES = [
    ("heimdall-cleanup adv", "ise"),
    ("heimdall-cleanup --repo report adv", "ise"),
    ("heimdall-cleanup report adv", ""),
    ("heimdall-cleanup report --dry", "-run"),
    ("heimdall-cleanup --repo fol", "der/"),
    ("heimdall-cleanup --repo=fol", "der/"),
    ("heimdall-cleanup --repo=folder adv", "ise"),
    ("heimdall-cleanup --repo a:b adv", "ise"),
    ("heimdall-cleanup --repo two", r"\ words/"),
    (r"heimdall-cleanup --repo two\ words/in", "ner/"),
    ("heimdall-cleanup --repo ~/proj", "ect/"),
    ("heimdall-cleanup --repo notes", ""),
    ("heimdall-cleanup --pid adv", ""),
    ("heimdall-sysmon --prom", "etheus"),
    ("heimdall-sysmon notes", ""),
    ("heimdall-gc -n work", "trees"),
    ("heimdall-gate hist", "ory"),
    ("heimdall-gate stat", "us"),
    ("heimdall-gate --need stat", ""),
    ("heimdall-gate status --no-rec", ""),
    ("heimdall-gate run --need 2G --tim", "eout"),
    ("heimdall-gate run -- heimdall-sysm", "on"),
    ("heimdall-gate run --need 2G -- heimdall-sysm", "on"),
    ("heimdall-gate run --need=2G heimdall-sysm", "on"),
    ("heimdall-gate run -- ./build", ".sh"),
    ("heimdall-gate run -- ./build.sh notes", ".db"),
    ("heimdall-gate run ./build.sh --tim", ""),
    ("heimdall-memory add-ins", "ight"),
    ("heimdall-memory --db notes", ".db"),
    ("heimdall-memory --db notes.db --json add-ins", "ight"),
    ("heimdall-memory add-insight archi", ""),
    ("heimdall-memory add-insight 'my task' archi", "tecture"),
    ("heimdall-memory add-insight core --json archi", "tecture"),
    ("heimdall-memory add-insight task sre archi", ""),
    ("heimdall-memory query --category gov", "ernance"),
    ("heimdall-memory query notes", ""),
    ("heimdall-memory relate - dep", "ends_on"),
    ("heimdall-memory core dr", "op"),
    ("heimdall-memory core show --js", "on"),
    ("heimdall-memory export --format=mark", "down"),
    ("heimdall-memory export --format markdown notes", ".db"),
    ("heimdall-memory import fol", "der/"),
    ("memory_agent.py forget pref", "erence"),
    ("heimdall-guard check folder two", r"\ words/"),
    ("heimdall-guard fix --host q", "wen"),
    ("memory_guard.py --require notes", ".db"),
    ("heimdall-hook --host gem", "ini"),
    ("heimdall-hook --follow", ""),
    ("heimdall-setup install --host claude --host cod", "ex"),
    ("heimdall-setup uninstall --shell f", "ish"),
]


def start(name, scratch):
    """A shell that heimdall-setup has set up, in which every command on PATH is a trap."""
    if not shutil.which(name):
        unavailable(f"it needs {name}")
    assert run("heimdall-setup", "install", "--shell", name, "--no-hosts", "--yes").returncode == 0
    # `status` is also a verb, which must not be completed as a folder. Without the last, fish reads every man page.
    folders = (
        "folder",
        "two words/inner",
        "status",
        "../home/project",
        "../home/.local/share/fish/generated_completions",
    )
    for folder in folders:
        os.makedirs(folder)
    (scratch / "work/notes.db").touch()
    (scratch / "work/build.sh").touch(0o755)
    traps = scratch / "traps"
    traps.mkdir()
    for trap in ("python", "python3", *(program.name for program in PROGRAMS)):
        (traps / trap).write_text(f"#!/bin/sh\ntouch {scratch}/started\n")
        (traps / trap).chmod(0o755)
    os.environ["PATH"] = f"{traps}{os.pathsep}{os.environ['PATH']}"
    return Shell(name)


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_tab_completes_and_starts_no_python(name, scratch):
    shell = start(name, scratch)
    expected = {typed: typed + added for typed, added in CASES}
    for command in (command for program in PROGRAMS for command in program.walk()):
        expected[f"{' '.join(command.path)} --hel"] = f"{' '.join(command.path)} --help"
    # zsh ends an option that takes a value with `=`.
    completed = {typed: shell.complete(typed).rstrip(" =") for typed in expected}
    shell.close()
    assert {typed: line for typed, line in completed.items() if line != expected[typed]} == {}
    assert not (scratch / "started").exists()


@pytest.mark.parametrize("name", ["zsh", "fish"])
def test_a_gated_command_gets_its_own_completion(name, scratch):
    shell = start(name, scratch)
    for options in ("", "-- ", "--need 1G ", "--need 1G -- ", "--need=1G --max 2G -- "):
        assert shell.complete(f"heimdall-gate run {options}heimdall-gc work").endswith(" worktrees ")
        assert shell.complete(f"heimdall-gate run {options}heimdall-gc --dry").endswith(" --dry-run ")
    shell.close()


def test_bash_needs_nothing_newer_than_3_2(scratch):
    shell = start("bash", scratch)
    shell.run("enable -n compopt mapfile readarray; shopt -s compat32; set -u")
    assert shell.complete("heimdall-gc --repo two") == r"heimdall-gc --repo two\ words/"
    assert shell.complete("heimdall-gate stat") == "heimdall-gate status "
    shell.close()


def test_fish_shows_the_help_of_flags_and_verbs():
    if not shutil.which("fish"):
        unavailable("it needs fish")
    script = "source $argv; complete -C 'heimdall-gate stat'; complete -C 'heimdall-gate run --max'"
    file = CHECKOUT / "completions/fish/heimdall-gate.fish"
    lines = subprocess.check_output(["fish", "--no-config", "-c", script, file], text=True).splitlines()
    assert lines == [
        "status\tList the jobs that hold memory, those that are paused and those that wait",
        "--max\tEnd the job's process tree if it outgrows SIZE",
    ]
