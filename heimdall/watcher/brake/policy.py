"""Which jobs in one pool must stand still now.

A pause frees nothing, so one job can finish only if the others are stopped while they are still small.
"""

from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.watcher.room import Room

# Pausing and continuing must not alternate.
_RESUME_FACTOR = 1.5
# Jobs run on beside the leader if each is within this part of its size, and together they are of the room.
_SMALL_JOBS_PART = 6
_BETWEEN_STEPS_FACTOR = 3
# More growing jobs than this starve the watcher of the processor, and leave the leader a small start.
_CROWD, _CROWD_STEP, _MOST_CROWD_FACTOR = 6, 0.08, 1.5
# A crowd speeds up as its jobs get going, and the signals come late too, so this many slow looks are few.
_FEWEST_LOOKS_LEFT = 20
_MOST_RESUMED_OF_A_CROWD = 2


class Standing(Record):
    key: str
    size_bytes: int
    guess_bytes: int  # how much more it may take, going by its growth so far; 0 at rest
    left_bytes: int | None = None  # how much more it will take, where that is known
    is_rising: bool = True  # at this very moment
    is_paused: bool = False

    @property
    def is_between_steps(self) -> bool:
        """Well below its own high, as a build is between two compilers or at its last link. It may be about to end."""
        return self.guess_bytes > _BETWEEN_STEPS_FACTOR * self.size_bytes


def growing(jobs: Sequence[Standing], room: Room) -> list[Standing]:
    return [job for job in jobs if job.is_paused or (job.guess_bytes and job.size_bytes >= room.least_job_bytes)]


def to_pause(jobs: Sequence[Standing], room: Room, slip_bytes: int = 0) -> set[str]:
    """With those that are paused and stay so. `slip_bytes` went while the jobs were being measured."""
    held_small = [job for job in jobs if job.is_paused and job.size_bytes < room.least_job_bytes]
    sizeable = [job for job in growing(jobs, room) if job not in held_small]
    places = max(_MOST_RESUMED_OF_A_CROWD - len(held_small), 0) if _beyond_a_crowd(jobs) else len(jobs)
    held = _outrunning(jobs, room, slip_bytes) or held_small[_MOST_RESUMED_OF_A_CROWD:]
    return {job.key for job in held} | _rivals_to_pause(sizeable, room, _crowd_factor(jobs), places)


def _outrunning(jobs: Sequence[Standing], room: Room, slip_bytes: int) -> list[Standing]:
    """All but the largest of a crowd that the next look would come too late for. Even small ones stand for a moment."""
    unknown = [job for job in jobs if job.is_rising and not job.is_paused and job.left_bytes is None]
    if len(unknown) <= _CROWD or slip_bytes * _FEWEST_LOOKS_LEFT <= room.free_bytes:
        return []
    unknown.remove(max(unknown, key=lambda job: job.size_bytes))
    return unknown + [job for job in jobs if job.is_paused]


def _rivals_to_pause(jobs: Sequence[Standing], room: Room, crowd_factor: float, places: int) -> set[str]:
    """`places` is how many paused jobs may go on beside the leader."""
    claimed_bytes, others = _claims(jobs, room)
    demand = min(sum(job.guess_bytes for job in jobs), claimed_bytes + sum(job.guess_bytes for job in others))
    factor = crowd_factor * (_RESUME_FACTOR if any(job.is_paused for job in jobs) else 1)
    is_contended = demand * factor > room.free_bytes + room.floor_bytes // 2
    leader = max(others, key=lambda job: job.size_bytes, default=None)
    allowance = room.free_bytes // _SMALL_JOBS_PART
    small_bytes = max((job.size_bytes for job in jobs), default=0) // _SMALL_JOBS_PART
    stopped = set()
    for job in sorted(others, key=lambda job: job.guess_bytes):
        above_floor = room.free_bytes + room.swap_bytes - room.floor_bytes - job.is_paused * room.floor_bytes // 4
        if above_floor < 0:
            may_run = False
        elif job is leader:
            may_run = not is_contended or above_floor >= claimed_bytes + bool(claimed_bytes) * room.floor_bytes // 2
        elif job.is_paused:
            may_run = not is_contended and job.left_bytes is None and places > 0
            places -= may_run
        else:
            if is_small := job.is_between_steps or job.guess_bytes <= small_bytes:
                allowance -= job.size_bytes if job.is_between_steps else job.guess_bytes
            may_run = not is_contended or (allowance >= 0 and is_small)
        # A job that is not growing at the moment can be paused when it does.
        if not may_run and (job.is_paused or job.is_rising or room.is_pressed):
            stopped.add(job.key)
    return stopped


def leeway_bytes(jobs: Sequence[Standing], room: Room) -> int:
    """How much these jobs can take before one may have to be paused."""
    running = [job for job in jobs if not job.is_paused]
    if len(running) < 2:
        return room.slack_bytes
    # What they take is missing from the room, and adds to the guess.
    factor = _crowd_factor(jobs)
    demand = factor * sum(job.guess_bytes for job in jobs)
    to_contention = int((room.free_bytes + room.floor_bytes // 2 - demand) / (1 + factor))
    return min(room.slack_bytes, max(to_contention, room.slack_bytes // 32))


def _beyond_a_crowd(jobs: Sequence[Standing]) -> int:
    return max(sum(job.is_rising or job.is_paused for job in jobs) - _CROWD, 0)


def _crowd_factor(jobs: Sequence[Standing]) -> float:
    """A crowd is stopped sooner."""
    return min(1 + _CROWD_STEP * _beyond_a_crowd(jobs), _MOST_CROWD_FACTOR)


def _claims(jobs: Sequence[Standing], room: Room) -> tuple[int, list[Standing]]:
    """Jobs whose end is in sight run, even into the floor. Returns what they will take, and the other jobs."""
    claimed_bytes, others = 0, []
    for job in sorted(jobs, key=lambda job: (job.is_paused, job.left_bytes or 0)):
        kept_bytes = room.floor_bytes // (2 if job.is_paused else 3)
        if job.left_bytes is not None and claimed_bytes + job.left_bytes + kept_bytes <= room.free_bytes:
            claimed_bytes += job.left_bytes
        else:
            others.append(job)
    return claimed_bytes, others
