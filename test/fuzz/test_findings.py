"""Inputs on which `test/fuzz/run` made a parser fail."""

import subprocess

import pytest

from heimdall.known.commands import parse_command
from support.commands import run
from support.fuzz_targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_passes_on_its_sample_and_on_nothing(name):
    check, sample, _ = TARGETS[name]
    check(sample)
    check(b"")


@pytest.mark.parametrize("title", ["\n ", "\t \t", "\xa0 ", "\x1c  "])
def test_a_title_of_nothing_but_blanks_is_no_command_line(title):
    assert parse_command((title,)).argv == (title,)
    assert parse_command((title, "python3", "-")).interpreter is None


@pytest.mark.isolated
def test_a_process_with_a_blank_title_does_not_stop_a_scan():
    subprocess.Popen(["\n "], executable="cat", stdin=subprocess.PIPE)
    assert run("heimdall-cleanup", "--strays", "--json").returncode == 0
