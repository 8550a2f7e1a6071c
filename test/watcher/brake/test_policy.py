"""The brake's decisions. Sizes are in MB, in a pool of 1,024 with a floor of 64."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.units import GIB, MIB
from heimdall.system.memory.headroom import Headroom
from heimdall.watcher.brake.growth import Growth
from heimdall.watcher.brake.policy import Standing, to_pause
from heimdall.watcher.room import Room, room_in


def job(size, guess=None, left=None, rising=True, paused=False):
    guess = size if guess is None else guess
    return Standing("", size * MIB, guess * MIB, None if left is None else left * MIB, rising, paused)


def pool(free, swap=0, pressed=False):
    return Room(GIB, free * MIB, free * MIB, swap * MIB, 64 * MIB, pressed)


def paused(room, jobs, slip=0):
    return sorted(map(int, to_pause([job._replace(key=str(at)) for at, job in enumerate(jobs)], room, slip * MIB)))


@pytest.mark.parametrize(
    ("room", "jobs", "expected"),
    [
        pytest.param(pool(330), [job(660)], [], id="one that fits"),
        pytest.param(pool(60), [job(930)], [0], id="one at the floor"),
        pytest.param(pool(60), [job(930, rising=False)], [], id="one that has stopped growing at the floor"),
        pytest.param(pool(10), [job(15)], [], id="a small command, even with no room"),
        pytest.param(pool(490), [job(125)] * 4, [], id="several in half the room"),
        pytest.param(pool(450), [job(130), job(140), job(135), job(130)], [0, 2, 3], id="all but the largest"),
        pytest.param(pool(300), [job(500, guess=0), job(150)], [], id="a server at rest is no rival"),
        pytest.param(pool(250), [job(500, 30, 30), job(240)], [], id="nor is one that creeps"),
        pytest.param(pool(400), [job(400), job(150), job(30)], [1], id="a small one runs on beside the leader"),
        pytest.param(pool(450), [job(115), job(20, 310), job(20, 310)], [], id="so does a build between two steps"),
        pytest.param(pool(450), [job(200), job(100), job(20, 310)], [1], id="also when another is paused just then"),
        pytest.param(pool(400), [job(115), job(80, 250), job(20, 310)], [1, 2], id="until they take much of the room"),
        pytest.param(pool(400), [job(400), job(150, rising=False)], [], id="not before it grows again"),
        pytest.param(pool(130), [job(280, left=20)] * 3, [], id="known peaks that fit"),
        pytest.param(pool(50), [job(300, left=10)] * 2, [], id="known peaks go into the floor"),
        pytest.param(pool(15), [job(300, left=0)], [0], id="but not to its end"),
        pytest.param(pool(340), [job(400), job(250, left=300)], [0], id="a known end goes before a larger guess"),
        pytest.param(pool(600), [job(size, paused=True) for size in (150, 160, 155)], [0, 2], id="the next leader"),
        pytest.param(pool(520), [job(32)] * 12, list(range(1, 12)), id="a crowd sooner"),
        pytest.param(pool(575), [job(36, paused=True)] * 11, list(range(1, 11)), id="and it goes on later"),
        pytest.param(pool(900), [job(20, paused=True)] * 11, list(range(3, 11)), id="and a few at a time"),
        pytest.param(pool(440), [job(200), job(130, paused=True)], [1], id="the others not at the first chance"),
        pytest.param(pool(600), [job(200), job(130, paused=True)], [], id="but with room to spare"),
        pytest.param(pool(70), [job(900, paused=True)], [0], id="after a last pause, not just above the floor"),
        pytest.param(pool(90), [job(900, paused=True)], [], id="but clear of it"),
        pytest.param(pool(30, swap=2000), [job(600), job(300)], [1], id="swap of unknown speed is for the leader"),
        pytest.param(pool(0, pressed=True), [job(600, rising=False), job(300, guess=0)], [0], id="pressure"),
    ],
)  # fmt: skip
def test_who_is_paused(room, jobs, expected):
    assert paused(room, jobs) == expected


@pytest.mark.parametrize(
    ("free", "jobs", "slip", "count"),
    [
        pytest.param(700, [job(20)] * 12, 2, 0, id="a slow crowd"),
        pytest.param(850, [job(8)] * 12, 60, 11, id="one that outruns the watcher, however small"),
        pytest.param(850, [job(8, left=30)] * 12, 60, 0, id="unless its peaks are known"),
        pytest.param(50, [job(70)] * 12, 60, 12, id="at the floor, its leader too"),
        pytest.param(30, [job(8, paused=True)] * 5, 0, 3, id="small ones go on two at a time, even with no room"),
        pytest.param(500, [job(115)] * 4, 70, 0, id="a few that fit, however fast"),
    ],
)
def test_a_late_watcher_allows_for_what_a_crowd_takes_meanwhile(free, jobs, slip, count):
    assert len(paused(pool(free), jobs, slip)) == count


@given(st.lists(st.integers(1, 500), min_size=1, max_size=6).filter(lambda sizes: sum(sizes) <= 500))
def test_jobs_within_half_the_room_are_never_paused(sizes):
    assert paused(pool(990 - sum(sizes)), list(map(job, sizes))) == []


@given(
    st.integers(80, 1000),
    st.lists(
        st.builds(job, st.integers(16, 900), left=st.none() | st.integers(0, 900), paused=st.booleans()), min_size=1
    ),
)
def test_above_the_floor_one_job_always_runs(free, jobs):
    assert len(paused(pool(free), jobs)) < len(jobs)


def grown(*steps):
    """Each step is a size, reached evenly in so many seconds."""
    growth = Growth()
    for size, seconds in steps:
        start, ticks = growth.size_bytes, int(seconds * 10)
        for tick in range(1, ticks + 1):
            growth.note(start + (size * MIB - start) * tick // ticks, 0.1)
    return growth


@pytest.mark.parametrize(
    ("steps", "peak", "guess", "left", "rising"),
    [
        pytest.param([(300, 2)], None, 300, None, True, id="as much again"),
        pytest.param([(300, 2), (300, 4)], None, 300, None, False, id="a short rest keeps the lead"),
        pytest.param([(300, 2), (300, 7)], None, 0, 0, False, id="a long one ends it"),
        pytest.param([(300, 2), (310, 15)], None, 80, 80, None, id="a creep has its end in sight"),
        pytest.param([(400, 2), (100, 7), (250, 1)], None, 152, 152, True, id="so has a heap that refills"),
        pytest.param([(300, 2)], 450, 300, 150, True, id="an earlier peak"),
        pytest.param([(300, 2)], 200, 300, None, True, id="one that it has outgrown"),
    ],
)
def test_what_growth_so_far_says_of_the_rest(steps, peak, guess, left, rising):
    growth = grown(*steps)
    found_left = growth.left_bytes(peak and peak * MIB)
    assert (growth.guess_bytes / MIB, found_left and found_left / MIB) == pytest.approx((guess, left), abs=4)
    assert rising in (None, growth.is_rising)


def test_the_rate_is_that_of_the_rise_alone():
    assert grown((100, 8), (100, 8), (90, 0.1)).bytes_per_second == 0
    assert grown((10, 0.1), (10, 3), (410, 2), (410, 1)).bytes_per_second / MIB == pytest.approx(200, rel=0.1)


@pytest.mark.parametrize(
    ("total", "is_machine", "cores", "floor"),
    [
        (1024, False, 2, 64),
        (1024, False, 16, 128),
        (128, False, 8, 32),
        (16384, True, 8, 491),
        (131072, True, 64, 1024),
    ],
)
def test_the_floor_grows_with_the_cores_and_the_machine(total, is_machine, cores, floor):
    assert room_in(Headroom(total * MIB, 0), is_machine, cores, False).floor_bytes // MIB == floor


@pytest.mark.parametrize(
    ("available", "stalled", "was_pressed", "free", "swap", "is_pressed"),
    [
        pytest.param(100, 1.0, False, 4100, 0, False, id="quiet swap is room"),
        pytest.param(100, 35.0, False, 0, 0, True, id="lasting pressure is running out"),
        pytest.param(6000, 35.0, False, 10000, 0, False, id="unless RAM is plenty, and the stall some cgroup's"),
        pytest.param(100, 5.0, True, 100, 4000, False, id="after pressure"),
        pytest.param(100, None, False, 100, 4000, False, id="no pressure figures"),
    ],
)
def test_swap(available, stalled, was_pressed, free, swap, is_pressed):
    room = room_in(Headroom(8000 * MIB, available * MIB, 4000 * MIB, stalled), True, 4, was_pressed)
    assert (room.free_bytes // MIB, room.swap_bytes // MIB, room.is_pressed) == (free, swap, is_pressed)
