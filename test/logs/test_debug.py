import pytest

from support.commands import imported_modules, run

DEBUG = {"HEIMDALL_LOG": "debug"}


def events(done):
    return [line.split("'")[3] for line in done.stderr.splitlines() if line.startswith("timestamp=")]


def test_the_memory_explains_its_store_its_preferences_and_its_ranking():
    run("heimdall-memory", "add-interaction", "s", "Always use pnpm for installs.", "Done.")
    learnt = run("heimdall-memory", "complete", "s", env=DEBUG)
    assert {"memory.store", "memory.preference"} <= set(events(learnt)) and "decision='store'" in learnt.stderr
    assert "('interaction', 1," in run("heimdall-memory", "recall", "pnpm", env=DEBUG).stderr


@pytest.mark.isolated
def test_the_gate_explains_its_zone_its_turn_and_what_it_learns():
    assert "gate.zone" in events(run("heimdall-gate", env=DEBUG))
    done = run("heimdall-gate", "run", "--", "echo", "ran", env=DEBUG)
    assert events(done)[-3:] == ["gate.peaks", "gate.turn", "gate.learn"] and done.stdout == "ran\n"


def test_secrets_and_terminal_escapes_do_not_get_into_a_line():
    done = run("heimdall-memory", "query", "\x1b[2J password=hunter2x9", env=DEBUG)
    assert "memory.search" in events(done) and "hunter2x9" not in done.stderr and "\x1b" not in done.stderr


def test_structlog_loads_only_for_debugging():
    assert "structlog" not in imported_modules("heimdall-gate")
    assert "structlog" in imported_modules("heimdall-gate", env=DEBUG)
