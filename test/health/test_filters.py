import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.health.filters import FILTERS, matching_pid, parse_etime
from heimdall.health.own_orphans import Places

PLACES = Places("/home/dev", "/home/dev/.heimdall", {"/Users/Jo Ann/.heimdall/a b.py"}.__contains__)
OWN, BARE, REAPABLE, IDLE = FILTERS


@pytest.mark.parametrize(
    ("flag", "row", "matches"),
    [
        (OWN, "  7     1 python3 /x/mock_cp.py\n", True),
        (OWN, "\ufeff7\t1\tpython3 /x/mock_cp.py\r\n", True),
        (OWN, "7 1 python3 /Users/Jo Ann/.heimdall/a b.py --x", True),
        (OWN, "7 1 python3 /Users/Jo /x/.heimdall/a.py", False),
        (OWN, "7 2 python3 /x/mock_cp.py", False),
        (OWN, "PID PPID COMMAND", False),
        (OWN, "-7 1 python3 /x/mock_cp.py", False),
        (OWN, "0 1 python3 /x/mock_cp.py", False),
        (OWN, "7 1", False),
        (BARE, "7 1 python3 -", True),
        (BARE, "7 9 python3 -", False),
        (BARE, "7 1 python3 - /x/heimdall/bin/y", False),
        (REAPABLE, "7 1 7 ?? 05:00:00 python3 -", True),
        (REAPABLE, "7 1 7 ? 1-00:00:00 python3 -", True),
        (REAPABLE, "7 1 7 ?? 00:30 python3 -", False),
        (REAPABLE, "7 1 7 ttys001 05:00:00 python3 -", False),
        (REAPABLE, "7 1 7 ?? soon python3 -", False),
        (REAPABLE, "7 1 40 ?? 05:00:00 python3 -", False),
        (IDLE, "7 1 7 ?? 0.0 2-00:00:00 claude --agent heimdall", True),
        (IDLE, "7 1 7 ?? 0,0 2-00:00:00 node /usr/bin/claude --agent=heimdall", True),
        (IDLE, "7 5 7 ?? 0.0 4-00:00:00 claude --agent heimdall", True),
        (IDLE, "7 5 7 ?? 0.0 01:00:00 claude --agent heimdall", False),
        (IDLE, "7 1 7 pts/1 0.0 2-00:00:00 claude --agent heimdall", False),
        (IDLE, "7 1 7 ?? 3.5 2-00:00:00 claude --agent heimdall", False),
        (IDLE, "7 1 7 ?? nan 2-00:00:00 claude --agent heimdall", False),
        (IDLE, "7 1 7 ?? 0.0 02:00 claude --agent heimdall", False),
        (IDLE, "7 1 7 ?? 0.0 2-00:00:00 claude --agent other", False),
        (IDLE, "7 1 7 ?? 0.0 2-00:00:00 grep claude --agent heimdall", False),
        (IDLE, "7 1 40 ?? 0.0 2-00:00:00 claude --agent heimdall", False),
    ],
)
def test_rows(flag, row, matches, monkeypatch):
    monkeypatch.setenv("HMD_BAREPY_SELF_EXCLUDE", "39 40")
    monkeypatch.setenv("HMD_IDLE_SELF_EXCLUDE", "39 40")
    assert matching_pid(flag, row, PLACES) == (7 if matches else None)


@given(st.integers(0, 999), st.integers(0, 23), st.integers(0, 59), st.integers(0, 59))
def test_etime_reads_what_ps_writes(days, hours, minutes, seconds):
    text = (f"{days}-" if days else "") + (f"{hours:02}:" if days or hours else "") + f"{minutes:02}:{seconds:02}"
    assert parse_etime(text) == ((days * 24 + hours) * 60 + minutes) * 60 + seconds


@given(st.sampled_from(list(FILTERS)), st.text())
def test_any_row_gives_its_own_pid_or_nothing(flag, text):
    assert matching_pid(flag, f"7 1 {text}", PLACES) in (7, None)
