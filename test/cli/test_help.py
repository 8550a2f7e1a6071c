"""Every command explains itself."""

import re
import shlex

import pytest

from heimdall import __version__
from heimdall.cli.reference.files import read_programs
from support.commands import run

PROGRAMS = [program for names in read_programs() for program in names]
COMMANDS = {command.path: command for main, *_ in read_programs() for command in main.walk()}


@pytest.mark.isolated
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_every_script_has_a_version_and_help_with_examples(program):
    version = run(program.name, "--version")
    assert (version.returncode, version.stdout.split()[1:], version.stderr) == (0, [__version__], "")
    shown = run(program.name, "-h")
    assert (shown.returncode, shown.stderr) == (0, "")
    assert shown.stdout.startswith("Usage: ") and "Examples:" in shown.stdout
    assert all(f" {example}\n" in shown.stdout for example in program.examples)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=lambda command: " ".join(command.path))
def test_every_verb_has_help_and_an_example_of_itself(command):
    assert ("-h", "--help") in [option.flags for option in command.options]
    assert [one for one in (*command.options, *command.arguments) if not one.help] == []
    own = [words[len(command.path) :] for words in map(shlex.split, command.examples) if _named(words) is command]
    assert own or (command.needs_verb and command.examples)
    flags = {flag for option in command.options for flag in option.flags}
    for words in own:
        options = words[: words.index("--")] if "--" in words else words
        assert {word for word in options if re.fullmatch(r"--?[a-z-]+", word)} <= flags


def _named(words):
    return next((COMMANDS[path] for end in (3, 2, 1) if (path := tuple(words[:end])) in COMMANDS), None)
