"""Runs the checks, and prints a line for each."""

import os
import sys
import traceback
from collections import Counter

from heimdall.base.text import printable
from heimdall.base.units import MIB
from heimdall.system.memory import read_memory
from support.smoke import commands, disks, memory, processes, signals, watcher, wsl
from support.smoke.facts import facts
from support.smoke.outcomes import Differs, Skipped
from support.smoke.stage import Interrupted, Stage

OK, DIFFERS, SKIPPED = "ok", "DIFFERS", "skipped"
# The watcher comes before the hook, so that no session is on record when it starts.
GROUPS = {
    "memory": memory,
    "disks": disks,
    "wsl": wsl,
    "processes": processes,
    "signals": signals,
    "watcher": watcher,
    "commands": commands,
}
_WITH_CHILDREN = (processes, signals, watcher, commands)
_LEAST_ROOM_BYTES = 400 * MIB


def main(arguments):
    if not set(arguments) <= GROUPS.keys():
        is_help = arguments in (["-h"], ["--help"])
        print(f"usage: test/smoke [{'|'.join(GROUPS)}]...", file=sys.stdout if is_help else sys.stderr)
        return 0 if is_help else 2
    sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        with Stage() as stage:
            counts = _run(stage, [name for name in GROUPS if name in (arguments or GROUPS)])
        stage.heed_signals()
        if left := stage.stragglers():
            counts[DIFFERS] += 1
            print(f"{DIFFERS:8} still running, until their own deadline: pids {left}")
        print(f"\n{counts[OK]} ok, {counts[DIFFERS]} differ, {counts[SKIPPED]} skipped")
    except Skipped as reason:
        print(f"test/smoke: {reason}", file=sys.stderr)
        return 2
    except Interrupted as interruption:
        return 128 + interruption.args[0]
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    return 1 if counts[DIFFERS] else 0


def _run(stage, names):
    def say(line):
        stage.heed_signals()
        line = line.replace(str(stage.folder), "$SCRATCH").replace(stage.real_folders[0], "~")
        print(printable(line).rstrip())

    for name, fact in facts(stage):
        say(f"{name:8} {fact}")
    say("")
    counts = Counter()
    for group in names:
        for name, word, detail in _results(stage, group):
            counts[word] += 1
            say(f"{word:8} {name:21} {detail}")
    return counts


def _results(stage, group):
    try:
        if GROUPS[group] in _WITH_CHILDREN:
            _require_room()
        for name, check in GROUPS[group].checks(stage):
            try:
                yield name, OK, check()
            except Exception as error:
                yield name, *_explained(error)
    except Exception as error:
        yield group, *_explained(error)
    finally:
        stage.clear()


def _require_room():
    available_bytes = read_memory().available_bytes
    if available_bytes is None or available_bytes < _LEAST_ROOM_BYTES:
        raise Skipped(f"its children are started only with {_LEAST_ROOM_BYTES // MIB} MB of RAM available")


def _explained(error):
    if isinstance(error, Differs | Skipped):
        return DIFFERS if isinstance(error, Differs) else SKIPPED, str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return DIFFERS, f"{type(error).__name__}: {error} ({os.path.basename(place.filename)}:{place.lineno})"
