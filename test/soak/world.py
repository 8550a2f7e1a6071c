"""What the soak's threads share: the projects, the programs that agents run, and the record of what happened."""

import os
import threading
from collections import Counter
from pathlib import Path

from support.brake import growing
from support.garbage import repository, write

# The gate's table knows these. Each has its size in MB.
HEAVY = {"npm test": 140, "cargo build": 190, "pytest": 110}
RATE = 120
MISSING = "ModuleNotFoundError: No module named '{}'"


class World:
    def __init__(self, group):
        self.group = group
        self.places = [Path.home().parent / name for name in ("shop", "billing")]
        self.is_over = threading.Event()
        self.counts = Counter()
        self.faults = []
        self.exchanges = []
        self.agents = {}  # by seat
        self.wrappers = set()  # each `heimdall-gate run` that no agent started
        self._lock = threading.Lock()
        for place in self.places:
            repository(place / "work")
        tools = Path.home() / "tools"
        for command, megabytes in HEAVY.items():
            write(tools / command.split()[0], f"#!/bin/sh\n{growing(megabytes, RATE, 2)}\n").chmod(0o755)
        os.environ["PATH"] = f"{tools}:{os.environ['PATH']}"

    def count(self, what, times=1):
        with self._lock:
            self.counts[what] += times

    def rest(self, seconds):
        """Whether the soak goes on."""
        return not self.is_over.wait(seconds)


class Exchange:
    """A text is owed to the store once every hook that carries it has finished."""

    def __init__(self, store, session, number):
        self.store, self.session = store, session
        self.prompt, self.reply = f"Please fix invoice {session}-{number}.", f"Invoice {session}-{number} is fixed."
        self.is_prompt_owed = self.is_reply_owed = False
