"""Growing jobs, and what the brake did about them."""

import json
import sys
from pathlib import Path

from heimdall.logs.audit import read_entries
from support.commands import run

GROWER = Path(__file__).with_name("grower.py")
ENDLESS = 100_000


def growing(megabytes, rate=400, hold=0.3, *more):
    """A shell command that no table knows."""
    return " ".join(map(str, (sys.executable, "-S", GROWER, megabytes, rate, hold, *more)))


def audited(event):
    return [entry for entry in read_entries() if entry["event"] == event]


def incidents():
    return json.loads(run("heimdall-sysmon", "--incidents", "--json").stdout)["incidents"]
