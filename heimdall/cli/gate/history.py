"""`heimdall-gate history`: past verdicts, with a chart."""

from datetime import datetime

from heimdall.base.text import plural
from heimdall.base.units import local_second
from heimdall.cli.gate import render
from heimdall.cli.views import output
from heimdall.gate import history
from heimdall.gate.history import Entry

_BAR_WIDTH = 20
_ROW = "{:<19}  {:<6}  {:>4}  {:<22}  {}"


def show_history(limit: int, as_json: bool) -> int:
    output.check_settings("HMD_GATE_")
    entries = history.recent(max(limit, history.TREND_LENGTH))
    trend, shown = history.trend(entries), entries[-limit:]
    if as_json:
        output.say_json({"verdicts": [entry._asdict() for entry in shown], "trend": trend})
    elif shown:
        output.say(_ROW.format("TIME", "ZONE", "USED", "", "MB"))
        for entry in shown:
            render.say_in_zone(entry.zone, _row(entry))
        output.say(f"{plural(len(shown), 'verdict')}. Trend: {trend}.")
    else:
        output.say("No verdicts yet. Each run of heimdall-gate stores one.")
    return 0


def _row(entry: Entry) -> str:
    figures = " of ".join(str(entry.metadata.get(key)) for key in ("used_mb", "total_mb"))
    if entry.pct is None:
        return _ROW.format(_local_time(entry.created_at), entry.zone, "", "", "unknown")
    bar = "[{}{}]".format(*output.bar(entry.pct, _BAR_WIDTH))
    return _ROW.format(_local_time(entry.created_at), entry.zone, f"{entry.pct}%", bar, figures)


def _local_time(stamp: str) -> str:
    try:
        return local_second(datetime.fromisoformat(stamp).timestamp())
    except ValueError:
        return stamp
