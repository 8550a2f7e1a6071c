"""What is drawn around the table: details, the other tabs at a glance, the question, and the keys."""

from heimdall.base.text import plural
from heimdall.cli.sysmon.watch.header import tab_label
from heimdall.cli.sysmon.watch.items import Item, size_of
from heimdall.cli.sysmon.watch.lines import DIM, Line, at_most, block, ink, rule, width_of, wrapped
from heimdall.cli.sysmon.watch.listing import Listing
from heimdall.cli.sysmon.watch.snapshot import Snapshot
from heimdall.cli.sysmon.watch.state import State
from heimdall.cli.sysmon.watch.tabs import QUEUE, SESSIONS, STRAYS, TABS

_KEYS = (
    ("Up Down j k", "Move; also PgUp, PgDn, Home, End and the mouse"),
    ("Enter Space", "Open or close a session's process tree; also Right and Left"),
    ("Tab 1-5", "Sessions, the queue, strays, incidents, health"),
    ("s < >", "Sort by the next or the previous column"),
    ("I", "Invert the order"),
    ("/", "Show only the rows that have some text; Esc shows all"),
    ("p", "Pause tool calls or a job, until r or the end of this view"),
    ("r", "Resume what you or the brake paused"),
    ("x Delete", "End a session, process tree, job or stray, after a y"),
    ("?", "Show these keys"),
    ("q Ctrl-C", "Quit"),
)
_NOTES = (
    "A row counts all that is below it. GROWTH is over the last minute.",
    "Agents and their MCP servers are never paused.",
    "Editors, tmux, services and the protect list are never paused or ended.",
)
_GLANCE_COLUMNS = ("STATE", "PROOF", "AGO", "MEMORY", "GAUGE")


def help_lines(width: int) -> list[Line]:
    keys: list[Line] = [[(f"bold {ink('cyan')}", f" {keys:<13}"), ("", meaning)] for keys, meaning in _KEYS]
    return [rule("Keys", width), *keys, [], *_indented(wrapped(_NOTES, width - 2))]


def details(item: Item | None, width: int, height: int) -> list[Line]:
    lines = _indented(wrapped(item.details if item else (), width - 2))
    return block([rule("Details", width), *at_most(lines, height - 1)], width, height)


def glances(state: State, snapshot: Snapshot, width: int, height: int) -> list[Line]:
    """The first rows of every other tab, two by two."""
    half = width // 2
    boxes = [
        block(_glance(state.listings[tab], snapshot, half - 1, height // 2), half - 1, height // 2)
        for tab in TABS
        if tab is not state.listing.tab
    ]
    pairs = (zip(left, right, strict=True) for left, right in zip(boxes[::2], boxes[1::2], strict=True))
    return [[*left, ("", "  "), *right] for pair in pairs for left, right in pair]


def _glance(listing: Listing, snapshot: Snapshot, width: int, height: int) -> list[Line]:
    tab = listing.tab
    lead = next(column for column in tab.columns if column.title in _GLANCE_COLUMNS)
    items = [row.item for row in listing.rows if row.parent is None]
    rows: list[Line] = [
        [
            (ink(item.colour), f" {lead.text(item.values[lead.title]):<10}"),
            ("", str(item.values[tab.columns[-1].title])),
        ]
        for item in items
    ]
    if_empty = "" if snapshot.pages[tab].items else snapshot.pages[tab].if_empty
    return [rule(tab_label(snapshot, tab), width), *at_most(rows or [[(DIM, f" {if_empty}")]], height - 1)]


def notice(state: State, width: int, height: int) -> list[Line]:
    """The question, or what the last action did."""
    if item := state.question:
        count = item.values.get("PROCS")
        facts: list[str] = [plural(count, "process", "processes")] if isinstance(count, int) else []
        extent = ", ".join(filter(None, [*facts, size_of(item)]))
        lines = wrapped([f"End {item.name}?"], width - 2, f"bold {ink('red')}")
        what = f"It and all that it started{f' ({extent})' if extent else ''} get TERM, then KILL."
        lines += wrapped([what, *(item.details if item.strays else ())], width - 2)
    elif state.message:
        first, *rest = state.message.lines
        lines = wrapped([first], width - 2, f"bold {ink(state.message.colour)}") + wrapped(rest, width - 2)
    else:
        return []
    return [rule("", width), *_indented(at_most(lines, height - 1))]


def key_bar(state: State, width: int) -> Line:
    listing = state.listing
    if state.question:
        return _hints([("y", "end it"), ("any other key", "leave it")], width)
    if state.is_helping:
        return _hints([("any key", "back")], width)
    if state.is_searching:
        typed: Line = [("bold", f" /{listing.search}"), ("reverse", " "), ("", " ")]
        return typed + _hints([("Enter", "keep"), ("Esc", "clear")], width)
    hints = [("?", "keys"), ("q", "quit"), *[("Esc", f"clear /{listing.search}")] * bool(listing.search)]
    hints += [("Enter", "open")] * (listing.tab is SESSIONS)
    hints += [("p", "pause"), ("r", "resume")] * (listing.tab in (SESSIONS, QUEUE))
    hints += [("x", "end")] * (listing.tab in (SESSIONS, QUEUE, STRAYS))
    return _hints([*hints, ("s", "sort"), ("/", "find"), ("Tab", "next")], width)


def _hints(hints: list[tuple[str, str]], width: int) -> Line:
    line: Line = []
    for key, meaning in hints:
        hint = [(f"bold {ink('cyan')}", f" {key}"), ("", f" {meaning} ")]
        line += hint if not line or width_of(line + hint) <= width else []
    return line


def _indented(lines: list[Line]) -> list[Line]:
    return [[("", " "), *line] for line in lines]
