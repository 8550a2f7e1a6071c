import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.units import GIB, MIB
from heimdall.gate.pools import MACHINE_MARGIN_PCT, Pool, margin_bytes
from heimdall.gate.queue.order import assess, reserved_bytes, unused_bytes
from heimdall.gate.queue.tickets import Ticket, decode, encode

MACHINE = Pool(1000, 900, 50)


def job(number, need, used=0, **fields):
    return Ticket(f"t{number}", number, need, is_running=True, used_bytes=used, **fields)


def waiter(number, need, **fields):
    return Ticket(f"t{number}", number, need, **fields)


@pytest.mark.parametrize(
    ("caller", "others", "room", "may_start"),
    [
        (waiter(9, 850), [], 850, True),
        (waiter(9, 851), [], 850, False),
        (waiter(9, 600), [job(1, 300)], 550, False),
        (waiter(9, 600), [job(1, 300, used=100)], 650, True),
        (waiter(9, 851), [job(1, 300, used=400)], 850, False),
        (waiter(9, 1), [job(1, 2000)], 0, False),
        (waiter(9, 100), [waiter(1, 100)], 750, False),
        (waiter(9, 1), [waiter(1, 100)], 750, True),
        (waiter(1, 800), [waiter(9, 100)], 850, True),
        # A nested job's share is part of its parent's.
        (waiter(9, 250), [job(1, 600), job(2, 500, parent="t1")], 250, True),
        (waiter(9, 250), [job(1, 600), job(2, 400, parent="t1"), job(3, 400, parent="t1")], 50, False),
        # A nested caller may spend its job's reservation, goes first, and is not held up by a stalled job.
        (waiter(9, 800, parent="t1"), [job(1, 800), waiter(2, 800)], 900, True),
        (waiter(2, 5), [job(1, 10), waiter(9, 5, parent="t1")], 840, False),
        (waiter(8, 800, parent="t1"), [job(1, 400), job(2, 400), waiter(9, 800, parent="t2")], 900, True),
        (waiter(9, 800, parent="t1"), [job(1, 400), job(2, 400)], 500, False),
        (waiter(9, 500, parent="t1"), [job(1, 800), job(2, 500, parent="t1")], 400, False),
        (waiter(9, 800, parent="gone"), [job(1, 800)], 50, False),
    ],
)
def test_turns(caller, others, room, may_start):
    turn = assess(caller, [*others, caller], [MACHINE])
    assert (turn.room.size_bytes, turn.may_start) == (room, may_start)


@pytest.mark.parametrize(
    ("others", "may_start"),
    [
        # A small job passes a large one that cannot start, however long that has waited for an older job.
        ([job(1, 500, since=99), waiter(2, 600, since=99)], True),
        ([job(1, 500, since=99), waiter(2, 600, since=0)], True),
        # Once only those that passed it are in its way, and it has been patient, nobody else passes.
        ([waiter(2, 700, since=90), job(3, 300, since=99)], True),
        ([waiter(2, 700, since=80), job(3, 300, since=99)], False),
        ([waiter(2, 900, since=80), job(3, 100, used=100, since=99)], False),
        # Unless what passed it has been at rest for so long that it may be a server.
        ([waiter(2, 900, since=0), job(3, 100, used=100, since=10)], True),
        # One that fits is not passed, nor is a denied one that is about to ask again.
        ([waiter(2, 800, since=99)], False),
        ([waiter(2, 800, since=99, lease_seconds=600)], False),
        ([waiter(2, 50, since=99, lease_seconds=600)], True),
        # A holder's unused part counts for as long as it grows.
        ([job(1, 800, used=10, since=60)], False),
        ([job(1, 800, used=10, since=50)], True),
        ([job(1, 800, used=10, since=0, grew_at=60)], False),
    ],
)
def test_the_queue_does_not_jam(others, may_start):
    assert assess(waiter(9, 100, since=100), others, [MACHINE], now=100).may_start is may_start


def test_a_stream_of_small_jobs_cannot_starve_a_large_one():
    large, running = waiter(2, 800, since=1), [job(1, 300)]
    for now in range(2, 40):
        running = [ticket for ticket in running if now - ticket.since < 10]
        if assess(large, running, [MACHINE], now).may_start:
            break
        if assess(small := waiter(now + 1, 60, since=now), [large, *running], [MACHINE], now).may_start:
            running.append(small._replace(is_running=True))
    assert 16 < now < 30


def test_only_a_clear_new_high_is_growth():
    ticket = job(1, GIB).measured(100 * MIB, 5)
    assert [ticket.measured(used * MIB, 9).grew_at for used in (50, 110, 125)] == [5, 5, 9]


@pytest.mark.parametrize(
    ("cgroups", "need", "room"),
    [
        ((3, 2, 1), 100, 90),
        ((4, 3, 2, 1), 100, 90),
        ((2, 1), 100, 190),
        ((5, 2, 1), 100, 190),
        ((), 100, 190),
        ((), 800, 50),
    ],
)
def test_a_job_elsewhere_counts_against_the_machine_alone(cgroups, need, room):
    pools = [MACHINE, Pool(200, 200, 10, (3, 2, 1))]
    assert assess(waiter(9, 1, cgroups=(3, 2, 1)), [job(1, need, cgroups=cgroups)], pools).room.size_bytes == room


def test_siblings_share_their_parents_pool():
    pools = [MACHINE, Pool(300, 300, 10, (2, 1)), Pool(200, 200, 10, (3, 2, 1))]
    turn = assess(waiter(9, 150, cgroups=(3, 2, 1)), [job(1, 150, cgroups=(5, 2, 1))], pools)
    assert (turn.room.size_bytes, turn.may_start) == (140, False)


def test_with_no_reading_jobs_run_one_at_a_time():
    assert assess(waiter(9, GIB), [], []).may_start
    assert not assess(waiter(9, 1), [job(1, 1)], []).may_start


@given(st.lists(st.tuples(st.integers(1, 850), st.integers(0, 8)), min_size=1, max_size=8))
def test_nested_calls_never_deadlock(calls):
    """Each job makes its nested calls at once and ends when they have."""
    parents = {number: min(parent, number - 1) for number, (_, parent) in enumerate(calls, 1)}
    unfinished = {
        number: waiter(number, need, parent=f"t{parents[number]}") for number, (need, _) in enumerate(calls, 1)
    }
    while unfinished:
        present = [t for n, t in unfinished.items() if not parents[n] or unfinished[parents[n]].is_running]
        starters = [t for t in present if not t.is_running and assess(t, present, [MACHINE]).may_start]
        enders = [t for t in present if t.is_running and t.number not in map(parents.get, unfinished)]
        assert starters or enders
        if starters:
            unfinished[starters[0].number] = starters[0]._replace(is_running=True)
        else:
            del unfinished[enders[0].number]


def test_totals():
    tickets = [job(1, 300, used=100), job(2, 200, used=500)]
    assert (reserved_bytes(tickets), unused_bytes(tickets)) == (500, 200)


@pytest.mark.parametrize(("total", "margin"), [(64 * MIB, 16 * MIB), (8000 * MIB, 400 * MIB), (64 * GIB, GIB)])
def test_the_margin_follows_the_machine_unless_it_is_set(monkeypatch, total, margin):
    assert margin_bytes(total, MACHINE_MARGIN_PCT) == margin
    monkeypatch.setenv("HMD_GATE_MARGIN", "0")
    assert margin_bytes(total, MACHINE_MARGIN_PCT) == 0


@given(st.text(), st.integers(0, 400))
def test_a_ticket_reads_back_whole_or_not_at_all(command, cut):
    ticket = job(1, GIB, command=command, cgroups=(2, 1))
    content = encode(ticket)
    assert decode(content + b"   ") == ticket
    assert decode(content[:cut]) == (ticket if cut >= len(content) else None)


@pytest.mark.parametrize("content", [b"[]", b"null", b"{}", encode(job(1, "much")), encode(job(1, 1, cgroups=7))])
def test_other_json_is_no_ticket(content):
    assert decode(content) is None
