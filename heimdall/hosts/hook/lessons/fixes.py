"""Which of a session's failures it got past, and by what. Nothing here has an effect."""

import os
from collections.abc import Iterator

from heimdall.base.record import Record
from heimdall.base.text import shell_quote, word_set
from heimdall.hosts.hook.lessons.commands import Line, read_line, tries_again
from heimdall.hosts.hook.lessons.noting import CALLS_AFTER_A_FAILURE
from heimdall.memory.lessons.causes import is_about_the_setup, is_passing, is_same_cause
from heimdall.memory.lessons.keeping import EDITED, Lesson

_MOST_STEPS = 3
_SHORTEST_NAME = 4
_REBUILT = word_set("node_modules .venv .next .cache __pycache__ dist build target")
_SETTINGS_ENDINGS = (".cfg", ".conf", ".env", ".ini", ".properties", ".toml", ".yaml", ".yml", "config.json")


class Call(Record):
    time_ns: int
    command: str  # empty for one that was too long to keep
    cause: str = ""  # empty if it worked
    is_assertion: bool = False
    agent: str = ""
    folder: str = "/"


class Edit(Record):
    time_ns: int
    path: str


_Read = tuple[Call, Line]


def can_teach(line: Line, cause: str) -> bool:
    """A command that only asks fails for many reasons that need no fix."""
    return bool(line.work or (line.probes and is_about_the_setup(cause)))


def lessons_in(calls: list[Call], edits: list[Edit]) -> Iterator[tuple[int, Lesson]]:
    """Each with the time of the call that proved it."""
    read = [(call, read_line(call.command)) for call in calls]
    for place, (failure, line) in enumerate(read):
        if not (failure.cause and can_teach(line, failure.cause)):
            continue
        later = [pair for pair in read[place + 1 : place + 1 + CALLS_AFTER_A_FAILURE] if pair[0].agent == failure.agent]
        if (end := _getting_past(read[place], later)) is None:
            continue
        proof = later[end][0]
        files = [edit.path for edit in edits if failure.time_ns < edit.time_ns < proof.time_ns]
        if fix := _fix(read[place], later[:end], later[end], files):
            yield proof.time_ns, Lesson(failure.command, failure.cause, fix)


def _getting_past(failed: _Read, later: list[_Read]) -> int | None:
    """Where the same work is first done without that error. If the error comes again, its last time counts."""
    failure, line = failed
    for place, (call, its_line) in enumerate(later):
        if not tries_again(line, its_line):
            continue
        if not call.cause:
            return place
        if its_line.form == line.form:
            if is_same_cause(call.cause, failure.cause):
                return None
            has_worked = any(not after.cause and tries_again(line, tried) for after, tried in later[place + 1 :])
            return place if has_worked and not failure.is_assertion else None
        if is_same_cause(call.cause, failure.cause):
            return None
    return None


def _fix(failed: _Read, between: list[_Read], proof: _Read, files: list[str]) -> list[str]:
    """Empty where a change of the source may be all that it took: that fix is in the repository already."""
    (failure, line), (call, its_line) = failed, proof
    worked = [(step, its) for step, its in between if not step.cause]
    is_settings_only = all(map(_is_settings, files))
    is_edited = bool(files) or its_line.edits or any(its.edits or not step.command for step, its in worked)
    is_started_otherwise = its_line.starts != line.starts
    if failure.is_assertion:
        return [call.command] if is_started_otherwise and not (is_edited or any(its.form for _, its in worked)) else []
    if its_line.overrides or (is_edited and not (is_about_the_setup(failure.cause) or (files and is_settings_only))):
        return []
    steps = _steps(failure, [(step, its) for step, its in worked if its.form and not its.edits], is_edited)
    if its_line.form != line.form and (is_started_otherwise or not is_edited) and not its_line.edits:
        return [*steps, call.command]
    if call.folder != failure.folder and not (steps or is_edited):
        return [f"cd {shell_quote(os.path.relpath(call.folder, failure.folder))} && {call.command}"]
    edited = list(dict.fromkeys(files))[:_MOST_STEPS] if is_settings_only else []
    return [*(EDITED + path for path in edited), *steps]


def _steps(failure: Call, done: list[_Read], is_edited: bool) -> list[str]:
    """Those that set something up or name what the error does. Failing that, the little else that was done."""
    done = [(step, line) for step, line in done if not (line.overrides or (line.checks and not line.sets_up))]
    named = _names(f"{failure.cause} {failure.command}")
    likely = [
        step.command
        for step, line in done
        if (line.sets_up and not line.lasts) or (_is_rebuilt(line) or _names(_operands(line)) & named)
    ]
    others = [step.command for step, line in done if not line.lasts]
    is_a_fair_guess = len(others) < _MOST_STEPS and not (is_edited or is_passing(failure.cause))
    return list(dict.fromkeys(likely or (others if is_a_fair_guess else [])))[-_MOST_STEPS:]


def _operands(line: Line) -> str:
    """Staging or copying the file that failed does nothing for it."""
    is_idle = any(work.names[0] in ("git", "cp") for work in line.work) and (line.lasts or len(line.work[0].names) > 2)
    return "" if is_idle else " ".join(name for work in line.work for name in (*work.names[1:], *work.values))


def _is_rebuilt(line: Line) -> bool:
    return bool(line.work) and all(
        work.names[0] == "rm" and {*work.names[1:], *work.values} <= _REBUILT for work in line.work
    )


def _names(text: str) -> set[str]:
    words = (word.strip("'\"`:,.()").rstrip("/").rpartition("/")[2] for word in text.split())
    return {word for word in words if len(word) >= _SHORTEST_NAME}


def _is_settings(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(".") or name.endswith(_SETTINGS_ENDINGS)
