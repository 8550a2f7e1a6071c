"""The `--filter-*` modes."""

from __future__ import annotations

import sys

from heimdall.cli.views import output
from heimdall.health.filters import SETTING_PREFIXES, matching_pid
from heimdall.health.own_orphans import current_places

MAX_ROW_CHARACTERS = 1 << 16


def run_filter(flag: str) -> int:
    output.check_settings(*SETTING_PREFIXES)
    places = current_places()
    is_row_start = True
    while piece := sys.stdin.readline(MAX_ROW_CHARACTERS):
        if is_row_start and (pid := matching_pid(flag, piece, places)):
            output.say(str(pid))
        is_row_start = piece.endswith("\n")
    return 0
