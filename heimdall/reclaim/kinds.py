"""Every kind of garbage, one row each. Steps, rechecks, receipts, the report, JSON totals and help follow from it."""

from heimdall.base.record import Record

# How `act` takes an item: unlinked or shortened; deleted with all that is in it; moved into a hold; emptied or settled.
AS_FILE, AS_FOLDER, AS_WORKTREE, AS_HOLD = "file", "folder", "worktree", "hold"
EVERY_STEP = "run"


class Step(Record):
    name: str
    aliases: tuple[str, ...] = ()
    is_quick: bool = False  # `--quick` runs it
    is_bulky: bool = False  # it runs last, and a total without it is a lower bound
    joins_any: bool = False  # it runs with whichever step was asked for


class Kind(Record):
    """Functions are named as text, so that each loads only when it runs.

    Rows that share a planner run it once, and rows that share a noun, a phrase or keys are added up there.
    The figures are `count`, `bytes`, `kb` and `mb` of what is taken, and `shortened`, `kept` and `live`.
    """

    name: str
    step: Step
    noun: str
    plan: str  # (scope, survey) -> its items, and an error for each place that it had to skip
    recheck: str  # (item, survey) -> the item as it is judged just before the action
    only_if: str | None = None  # (scope) -> whether the planner is worth loading
    taken_as: str = AS_FILE
    shares_survey: bool = False  # there are so many that one look at the processes serves a second's rechecks
    phrase: str | None = None  # in the receipt, which callers parse; by default `{count} noun(s)`
    is_always_in_receipt: bool = True  # even when none was taken
    json_keys: tuple[tuple[str, str], ...] | None = None  # key and figure; by default `names` and `name_bytes`
    is_notable: bool = False  # each is worth a line, kept or taken
    is_shown_by_name: bool = False  # not by its path
    described: str = "its own stale files"  # to someone who is about to agree


WORKTREE = Kind(
    "worktree",
    Step("worktrees", is_bulky=True),
    "worktree",
    plan="heimdall.reclaim.worktrees.rules:plan_worktrees",
    recheck="heimdall.reclaim.worktrees.rules:recheck_worktree",
    only_if="heimdall.reclaim.worktrees.listing:has_worktrees",
    taken_as=AS_WORKTREE,
    is_notable=True,
    described="agents' finished worktrees",
)
HOLD = Kind(
    "hold",
    Step("holds", is_quick=True, joins_any=True),
    "expired hold",
    plan="heimdall.reclaim.undo.expiry:plan_holds",
    recheck="heimdall.reclaim.undo.expiry:recheck_hold",
    taken_as=AS_HOLD,
    phrase="{count} expired hold(s) ~{kb}KB",
    is_always_in_receipt=False,
    json_keys=(("expired_holds", "count"), ("expired_hold_bytes", "bytes")),
)
_TEMP = Kind(
    "temp",
    Step("temp", ("temp-files",), is_quick=True),
    "temp file",
    plan="heimdall.reclaim.files.stale:plan_stale",
    recheck="heimdall.reclaim.files.stale:recheck_stale",
    shares_survey=True,
    phrase="{count} temp file(s) ~{kb}KB",
    json_keys=(("temp_files", "count"), ("temp_kb", "kb")),
)
# In the order of the receipt, so a new row goes last.
KINDS = [
    WORKTREE,
    WORKTREE._replace(
        name="leftover",
        recheck="heimdall.reclaim.worktrees.rules:recheck_leftover",
        taken_as=AS_FOLDER,
        phrase="",
        json_keys=(),
        is_notable=False,
    ),
    Kind(
        "pidfile",
        Step("procs", ("processes",), is_quick=True),
        "pidfile",
        plan="heimdall.reclaim.files.pidfiles:plan_pidfiles",
        recheck="heimdall.reclaim.files.pidfiles:recheck_pidfile",
        shares_survey=True,
        phrase="{count} orphan pidfile(s) (kept {live} live keeper(s))",
        json_keys=(),
    ),
    _TEMP,
    _TEMP._replace(name="cache"),
    _TEMP._replace(name="marker", noun="marker", phrase="{count} stop-hook marker(s)", json_keys=()),
    _TEMP._replace(name="log", noun="log", phrase="{shortened} log(s) rotated", json_keys=()),
    Kind(
        "version",
        Step("ccversions", ("cc-versions",)),
        "Claude version",
        plan="heimdall.reclaim.files.versions:plan_versions",
        recheck="heimdall.reclaim.files.versions:recheck_version",
        phrase="{count} retired claude version(s) ~{mb}MB (kept {kept} in use)",
        json_keys=(("cc_versions", "count"), ("cc_mb", "mb")),
        is_shown_by_name=True,
        described="retired Claude Code versions",
    ),
    HOLD,
    HOLD._replace(name="unsettled", noun="unsettled hold", phrase="", json_keys=()),
]


def in_running_order() -> list[Kind]:
    return sorted(KINDS, key=lambda kind: kind.step.is_bulky)


def step_words() -> dict[str, str]:
    """Each word that `heimdall-gc` takes, and the step that it means."""
    steps = (Step(EVERY_STEP), *(kind.step for kind in KINDS))
    return {word: step.name for step in steps for word in (step.name, *step.aliases)}


def steps_to_run(quick: bool, wanted: str = EVERY_STEP) -> tuple[str, ...]:
    steps = dict.fromkeys(kind.step for kind in in_running_order())
    return tuple(step.name for step in steps if wanted in (EVERY_STEP, step.name) and (step.is_quick or not quick))


def skipped_by_quick() -> str:
    return " and ".join(dict.fromkeys(f"{kind.noun}s" for kind in KINDS if not kind.step.is_quick))


def what_is_collected() -> str:
    *first, last = dict.fromkeys(kind.described for kind in KINDS)
    return f"{', '.join(first)} and {last}"
