"""The state machine, against a model of what each host sends."""

import itertools

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from heimdall.hosts.hook.memory import turns
from heimdall.hosts.hook.memory.abandoned import is_abandoned
from heimdall.hosts.hook.memory.turns import Prompt, Stop, Turns
from heimdall.known.hosts import HOSTS

WORDS = st.sampled_from(["go on", "fix it", "why?"])
BLOCKED = st.tuples(st.sampled_from(["same", "longer", "different"]), st.lists(WORDS, max_size=1))
TURN = st.fixed_dictionaries(
    {
        "prompts": st.lists(WORDS, min_size=1, max_size=3),
        "reply": st.sampled_from([None, "Done.", "Done. And tested."]),
        "blocked": st.lists(BLOCKED, max_size=2),
        "then_leaves": st.booleans(),
    }
)


class Session:
    """Sends each event `copies` times, and notes what was really said and spent."""

    def __init__(self, host, copies):
        self.hooks, self.copies, self.clock = HOSTS[host].hooks, copies, itertools.count(0, 10**10)
        self.state, self.rows = Turns(), []
        self.prompts, self.replies, self.tokens = [], [], 0

    def send(self, step, *event):
        for _ in range(self.copies):
            self.state, rows, _ = step(self.state, *event)
            self.rows += rows

    def prompt(self, text, key, is_submitted=False):
        now = next(self.clock)
        stamp = str(now) if self.hooks.sends_timestamp else ""
        may_be_reason = self.hooks.prompts_with_stop_reason and not (is_submitted and key)
        self.send(turns.on_prompt, Prompt(text, key, "store", now, stamp, now, may_be_reason))

    def play(self, number, prompts, reply, blocked, then_leaves):
        joins = self.hooks.joins_replies
        key, prompts = ("", prompts[:1]) if joins else (str(number), prompts)
        for index, text in enumerate(prompts):
            self.prompt(text, key, is_submitted=not index)
            self.send(turns.on_host_prompt, key, False)
        self.prompts += prompts
        said, spent = [], 0
        for index, (kind, typed) in enumerate([("first", []), *blocked] if reply else []):
            if index and self.hooks.prompts_with_stop_reason:
                self.prompt("Run the tests first.", key)
            for text in [] if joins else typed:
                self.prompt(text, key)
                self.prompts.append(text)
            reply = {"longer": f"{reply} More.", "different": f"Other {index}."}.get(kind, reply)
            if kind != "same" or typed or joins:
                self.replies.append(reply)
                spent, self.tokens = spent + 7, self.tokens + 7
            said.append(reply)
            text, named = ("\n".join(said), prompts[0]) if joins else (reply, "")
            self.send(turns.on_stop, Stop(text, key, "store", 0, named, bool(index), joins, spent, f"call {number}"))
        if then_leaves:
            self.send(turns.on_leaving)


@seed(13)
@settings(max_examples=300)
@given(st.sampled_from(list(HOSTS)), st.integers(1, 2), st.lists(TURN, max_size=5))
def test_all_that_was_said_is_logged_once_and_in_order(host, copies, script):
    session = Session(host, copies)
    for number, turn in enumerate(script):
        session.play(number, **turn)
    session.send(turns.on_leaving)
    assert [row.request for row in session.rows if row.request] == session.prompts
    assert [row.response for row in session.rows if row.response] == session.replies
    assert sum(row.tokens or 0 for row in session.rows) == session.tokens


@pytest.mark.parametrize("key", ["1", ""])
def test_a_reply_that_comes_after_its_prompt_was_given_up_is_logged_by_itself(key):
    state = turns.on_leaving(turns.on_prompt(Turns(), Prompt("go on", key, "store")).state).state
    rows = turns.on_stop(state, Stop("Done.", key, "store", prompt="" if key else "go on")).rows
    assert [(row.request, row.response) for row in rows] == [("", "Done.")]


@pytest.mark.parametrize(
    ("owners_alive", "quiet_seconds", "expected"),
    [([False], 0, True), ([False, True], 7200, False), ([True], 90_000, True), ([], 60, False), ([], 7200, True)],
)
def test_when_a_session_counts_as_abandoned(owners_alive, quiet_seconds, expected):
    assert is_abandoned(owners_alive, quiet_seconds) is expected
