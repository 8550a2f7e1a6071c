import os

import pytest

from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.gate import subagents
from heimdall.hosts.hook.session_state import SessionState
from heimdall.known.hosts import CLAUDE, CODEX, GEMINI

pytestmark = pytest.mark.isolated


def event(host=CLAUDE, session="s", **fields):
    return Event(host, {"session_id": session, **fields})


def admit(launch, cap):
    """None if it is admitted, else how many are at work."""
    is_admitted, others = subagents.admit(launch, launch.text("tool_use_id") or os.urandom(4).hex(), cap)
    return None if is_admitted else others


def at_work(host=CLAUDE, session="s"):
    return admit(event(host, session), cap=0)


def launched(*agents, host=CLAUDE):
    for agent in agents:
        assert admit(event(host, tool_use_id=f"call-{agent}"), cap=None) is None
        subagents.note_start(event(host, agent_id=agent, agent_type="general"))


def test_a_launch_counts_once_from_its_call_to_its_stop():
    for _ in range(2):
        assert admit(event(tool_use_id="call"), cap=1) is None
    assert (at_work(), at_work(session="other")) == (1, 0)
    for _ in range(2):
        subagents.note_start(event(agent_id="a", agent_type="general"))
    assert at_work() == 1
    subagents.note_stop(event(agent_id="a", agent_type="general"))
    assert at_work() == 0


def test_only_a_first_stop_of_a_real_sub_agent_frees_a_place():
    for call in "abc":
        admit(event(tool_use_id=call), cap=None)
    subagents.note_stop(event(agent_id="compaction", agent_type=""))
    assert at_work() == 3
    for _ in range(2):
        subagents.note_stop(event(agent_id="its-start-was-missed", agent_type="general"))
    assert at_work() == 2


@pytest.mark.parametrize(
    ("age", "left"), [(60, 2), (subagents.LAUNCH_SECONDS + 1, 1), (subagents.RUN_SECONDS + 1, 0), (-86400, 0)]
)
def test_a_missed_event_does_not_hold_a_place_for_ever(age, left):
    launched("a")
    admit(event(tool_use_id="refused-by-the-user"), cap=None)
    with SessionState("claude", "s") as state:
        for times in (state.launching, state.running):
            times.update({key: then - age for key, then in times.items()})
    assert at_work() == left


def test_the_end_of_a_turn_keeps_only_background_work():
    launched("a", "b")
    tasks = [{"id": "a", "status": "running"}, {"id": "b", "status": "completed"}]
    subagents.note_turn_end(event(background_tasks=tasks))
    launched("a", host=CODEX)
    subagents.note_turn_end(event(CODEX))
    admit(event(GEMINI), cap=None)
    subagents.note_turn_end(event(GEMINI))
    assert (at_work(), at_work(CODEX), at_work(GEMINI)) == (1, 1, 0)


@pytest.mark.parametrize("session", ["../../escape", "a/b", "x" * 200, "é\udcff\0"])
def test_a_session_id_cannot_name_a_path(session, home):
    admit(event(session=session), cap=None)
    assert at_work(session=session) == 1
    assert [path.parent for path in home.rglob("*.json")] == [home / ".heimdall" / "hook" / "sessions"]


@pytest.mark.parametrize("content", [b'{"running": {"a"', b"[]", b'{"running": 7, "launching": {"a": "x"}}', b"\xff"])
def test_a_damaged_state_reads_as_a_new_session(content, home):
    launched("a")
    (home / ".heimdall" / "hook" / "sessions" / "claude-s.json").write_bytes(content)
    assert at_work() == 0
