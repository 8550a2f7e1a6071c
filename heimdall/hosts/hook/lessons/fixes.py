"""Which of a session's failures it got past, and by what. Nothing here has an effect."""

from collections.abc import Iterator

from heimdall.base.record import Record
from heimdall.hosts.hook.lessons.commands import Line, read_line, tries_again
from heimdall.hosts.hook.lessons.noting import CALLS_AFTER_A_FAILURE
from heimdall.memory.lessons.causes import is_same_cause
from heimdall.memory.lessons.keeping import EDITED, Lesson

_MOST_STEPS = 3
_SETTINGS_ENDINGS = (".cfg", ".conf", ".env", ".ini", ".properties", ".toml", ".yaml", ".yml", "config.json")


class Call(Record):
    time_ns: int
    command: str  # empty for one that was too long to keep
    cause: str = ""  # empty if it worked
    is_assertion: bool = False
    agent: str = ""


class Edit(Record):
    time_ns: int
    path: str


_Read = tuple[Call, Line]


def lessons_in(calls: list[Call], edits: list[Edit]) -> Iterator[tuple[int, Lesson]]:
    """Each with the time of the call that proved it."""
    read = [(call, read_line(call.command)) for call in calls]
    for place, (failure, line) in enumerate(read):
        if not (failure.cause and line.work):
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
    is_edited = bool(files) or its_line.edits or any(its.edits or not step.command for step, its in worked)
    is_started_otherwise = its_line.starts != line.starts
    if failure.is_assertion:
        return [call.command] if is_started_otherwise and not (is_edited or any(its.form for _, its in worked)) else []
    steps = [step.command for step, its in worked if its.form and not its.edits and _may_be_a_step(its, is_edited)]
    steps = list(dict.fromkeys(steps))[-_MOST_STEPS:]
    if its_line.form != line.form and (is_started_otherwise or not is_edited) and not its_line.edits:
        return [*steps, call.command]
    if files and all(map(_is_settings, files)):
        return [*(EDITED + path for path in list(dict.fromkeys(files))[:_MOST_STEPS]), *steps]
    return steps


def _may_be_a_step(line: Line, is_edited: bool) -> bool:
    return line.sets_up or not (is_edited or line.checks)


def _is_settings(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(".") or name.endswith(_SETTINGS_ENDINGS)
