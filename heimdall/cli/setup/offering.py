"""Offering the status line and the allow rules, after an install."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from heimdall.cli.setup.preview import show_plan
from heimdall.cli.views import output
from heimdall.hosts.installation import commands_folder
from heimdall.hosts.setup import offers
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import Plan


class Offer(NamedTuple):
    option: str
    what: str
    plan: Callable[[Plan, Layout, str], None]

    def add_to(self, plan: Plan, layouts: list[Layout]) -> Plan:
        for layout in layouts:
            self.plan(plan, layout, commands_folder())
        return plan


STATUS_LINE = Offer("--status-line", "show RAM, disk and paused jobs in the status line", offers.plan_status_line)
ALLOW_RULES = Offer("--allow-rules", "let agents run Heimdall's read-only commands unasked", offers.plan_allow_rules)
OFFERS = (STATUS_LINE, ALLOW_RULES)


def accepted_plan(offer: Offer, layouts: list[Layout], may_ask: bool) -> Plan | None:
    """With nobody to ask, it only says how to get it. An offer that would change nothing is not made."""
    if not (plan := offer.add_to(Plan(), layouts)).changes():
        return None
    if not (may_ask and sys.stdin.isatty()):
        output.say(f"To {offer.what}, install with {offer.option}.")
        return None
    show_plan(plan)
    return plan if output.agrees(f"Also {offer.what}? [y/N] ") else None
