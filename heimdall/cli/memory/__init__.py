"""`heimdall-memory`, also `memory_agent.py`."""

from heimdall.cli.launcher import launch
from heimdall.cli.memory.free_text import in_plain_order
from heimdall.cli.memory.hot_spec import VERBS


def main() -> None:
    # Hosts call this from hooks, where exit code 2 would block the agent.
    launch("heimdall-memory", "heimdall.cli.memory.app", VERBS, error_code=1, reorder=in_plain_order)
