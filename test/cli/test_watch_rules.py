"""The live view's rules that need no terminal."""

import pytest

from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.keys import Keys
from heimdall.cli.sysmon.watch.lines import fit, width_of
from heimdall.cli.sysmon.watch.listing import Listing
from heimdall.cli.sysmon.watch.screen import Screen
from heimdall.cli.sysmon.watch.state import State
from heimdall.cli.sysmon.watch.tabs import SESSIONS
from heimdall.cli.sysmon.watch.trends import Trends
from heimdall.cli.views.charts import sparkline
from heimdall.reclaim.chosen import plan_chosen
from heimdall.system.processes.sessions import find_sessions
from heimdall.watcher.by_hand.plan import plan_pause
from support.garbage import write
from support.tables import CALLER, proc, table_of


def item(pid, size):
    return Item(pid, {"PID": pid, "MEMORY": size}, roots=[proc(pid, 1, "claude")[0]])


def test_the_cursor_stays_on_its_item_and_unknowns_sort_last():
    listing = Listing(SESSIONS)
    listing.show([item(1, None), item(2, 9), item(3, 5)])
    listing.move_to(1)
    listing.show([item(1, None), item(2, 9), item(3, 50), item(4, 70), item(5, 80)])
    assert (listing.selected.key, listing.cursor) == (3, 2)
    listing.sort(listing.sorted_by)
    assert [row.item.key for row in listing.rows] == [2, 3, 4, 5, 1] and listing.selected.key == 3


def test_a_refresh_redirects_no_key():
    state, done = State(), []
    keys = Keys(state, Screen(state), lambda verb, chosen: done.append((verb, chosen.key)), None)
    state.listing.show([item(1, 9), item(2, 5)])
    keys.press("x")
    state.listing.show([item(2, 5)])
    for key in "ypkp":
        keys.press(key)
    assert done == [("end", 1), ("pause", 2)]


def test_growth_is_over_the_last_minute_and_cpu_since_the_last_look():
    trends, seen = Trends(), []
    for now, size, cpu_seconds in ((0, 100, 5), (30, 150, 20), (80, 170, 20), (200, 170, 140)):
        table = table_of(proc(7, 1, "make", cpu_seconds=cpu_seconds, age=50))
        trends.begin(table, now)
        seen.append((trends.growth_bytes(7, size), trends.cpu_pct(table, table.by_pid[7])))
    assert seen == [(None, 10), (50, 50), (70, 0), (0, 100)]


@pytest.mark.parametrize("text", ["", "plain " * 9, "日本語" * 9, "a\x1b[2J\u202e\udcff\n", "e\u0301" * 30])
def test_a_line_fills_its_cells_exactly(text):
    for width in range(30):
        line = fit([("", "ab"), ("bold", text), ("", "z")], width)
        assert width_of(line) == width and "".join(part for _, part in line).isprintable()


def test_sparkline():
    assert sparkline([0, 50, None, 100]) == "▁▄?█"


def test_ending_spares_the_caller_other_users_other_sessions_and_all_below_tmux():
    table = table_of(
        proc(10, 1, "claude"),
        proc(11, 10, "sh -c work"),
        *(proc(12, 11, "tmux"), proc(13, 12, "make"), proc(14, 11, "codex"), proc(15, 11, "db", mine=False)),
        *(proc(20, 1, "claude"), proc(CALLER, 20, "heimdall-sysmon")),
    )
    plan = plan_chosen([table.by_pid[10], table.by_pid[20], table.by_pid[13]._replace(name="sh")], table)
    assert [target.process.pid for target in plan if target.decision == "reap"] == [10, 11]
    assert [target.process.pid for target in plan if target.decision == "keep"] == [12, 14, 15, 20, 13]


def test_an_agent_that_a_tool_call_became_is_a_session_of_its_own_and_a_launched_one_is_not():
    table = table_of(proc(10, 1, "claude", sid=9), proc(11, 10, "claude", sid=9), proc(12, 11, "claude -p x", sid=12))
    plan = plan_chosen([table.by_pid[10]], table)
    assert [(target.process.pid, target.decision) for target in plan] == [(10, "reap"), (11, "reap"), (12, "keep")]
    assert sorted(session.pids for session in find_sessions(table)) == [[10, 11], [12]]


def test_what_a_protected_process_started_is_not_ended_even_when_chosen(home):
    write(home / ".heimdall/protect", "keep.sh\n")
    table = table_of(proc(10, 1, "claude"), proc(11, 10, "sh keep.sh"), proc(12, 11, "sleep 9"))
    [target] = plan_chosen([table.by_pid[12]], table)
    assert target.decision == "keep" and "part of pid 11" in target.reason


def test_what_an_mcp_server_started_is_not_paused_even_when_chosen():
    table = table_of(proc(10, 1, "claude"), proc(11, 10, "python3 mcp_server.py"), proc(12, 11, "make"))
    plan = plan_pause([table.by_pid[12]], table, [])
    assert not plan.jobs and "MCP server" in plan.spared[0].reason
