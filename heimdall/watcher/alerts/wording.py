"""What the agent and the user are told of a pause, a kill or a warning."""

from heimdall.base.record import Record
from heimdall.base.text import printable, quoted
from heimdall.base.units import format_duration, format_size, format_wait
from heimdall.known.smaller import how_to_run_smaller
from heimdall.watcher.alerts.subject import Subject
from heimdall.watcher.room import Room


class Words(Record):
    for_agent: str
    for_user: str


def paused(job: Subject, room: Room, beside: str) -> Words:
    reason = f"so that {quoted(beside)} can finish first" if beside else "before memory ran out"
    told = f"Heimdall paused {_sized(job)} {reason} ({_left(room)}). It goes on by itself when there is room."
    return Words(f"{told} {_smaller(job)}", f"{told} To continue it now: {_resume(job)}")


def stuck(job: Subject, room: Room, largest: Subject) -> Words:
    which = "it" if largest.key == job.key else f"{quoted(largest.command)}{_whose(largest)}"
    told = (
        f"Heimdall paused {_sized(job)} before memory ran out ({_left(room)}), and no growing job can go on. "
        f"Ending {which} would free the most, {format_size(largest.size_bytes)}: {_kill(largest)}"
    )
    is_own = (largest.told.host, largest.told.session) == (job.told.host, job.told.session)
    ask = "" if is_own else " That job is not yours, so ask the user first."
    return Words(f"{told} .{ask} {_smaller(job)}", f"{told} . Or close something, and it goes on by itself.")


def resumed(job: Subject, seconds: float, why: str) -> Words:
    span = format_wait(seconds)
    told = f"Heimdall paused {_sized(job)} for {span}, as memory was running out. The pause is over: {why}."
    timing = "Clocks ran on, so a timeout in its output may be due to the pause."
    return Words(f"{told} {timing} {_smaller(job)}", told)


def ended(job: Subject) -> Words:
    told = f"Heimdall paused and then ended {_sized(job)}: memory had run out, and HEIMDALL_BRAKE is `end`."
    return Words(f"{told} {_smaller(job)}", told)


def warning(job: Subject, room: Room) -> Words:
    told = (
        f"Memory is running out ({_left(room)}), and {_sized(job)} grows by {format_size(job.bytes_per_second)}/s. "
        + (f"Heimdall lets it run. To end it: {_kill(job)} ." if job.pids else "Heimdall may not pause it.")
    )
    return Words(f"{told} {_smaller(job)}", told)


def oom_killed(job: Subject) -> Words:
    told = f"The kernel's OOM killer ended {_sized(job)}, or a process of it: it ran out of memory."
    return Words(f"{told} Run unchanged, it is likely to be killed again. {_smaller(job)}", f"Heimdall: {told}")


def swelling(agent: Subject, seconds_left: float) -> Words:
    told = (
        f"Heimdall: the agent's own process{_whose(agent)}, pid {agent.pids[0]}, has reached "
        f"{format_size(agent.size_bytes)} and grows by {format_size(agent.bytes_per_second)}/s. At that pace memory "
        f"runs out in about {format_duration(seconds_left)}. An agent is never paused: "
        "stop its sub-agents, or restart it."
    )
    return Words("", told)


def _sized(job: Subject) -> str:
    return f"{quoted(job.command)} at {format_size(job.size_bytes)}"


def _whose(job: Subject) -> str:
    return f" of session {printable(job.told.session_name)}" if job.told.host else ""


def _left(room: Room) -> str:
    if room.is_pressed:
        return "the machine is stalling on swap"
    return f"{format_size(room.available_bytes)} of {format_size(room.total_bytes)} left"


def _smaller(job: Subject) -> str:
    return f"To make it smaller, {how_to_run_smaller(job.programs)}."


def _kill(job: Subject) -> str:
    return " ".join(["kill", *map(str, job.pids)])


def _resume(job: Subject) -> str:
    return " ".join(["heimdall-gate resume", *map(str, job.pids[:1])])
