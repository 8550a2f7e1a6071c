"""Small stores with the prompts that bear on them, and everyday prompts that do not."""

from pathlib import Path
from typing import NamedTuple

from heimdall.memory import records
from heimdall.memory.search import index
from support import CHECKOUT


class Labelled(NamedTuple):
    exchanges: list[tuple[str, str]]
    notes: list[str]
    bearing: list[tuple[str, str]]
    everyday: list[str]

    def store_in(self, db):
        for number, (request, response) in enumerate(self.exchanges):
            records.add_interaction(db, f"earlier-{number // 3}", request, response)
        for note in self.notes:
            records.add_insight(db, "earlier-0", "sre", note)
        index.catch_up(db)


def labelled(name):
    lines = Path(CHECKOUT, "test", "memory", "related", f"{name}.txt").read_text(encoding="utf-8").splitlines()
    marked = {mark: [line[2:] for line in lines if line.startswith(mark + " ")] for mark in "QAN+-"}
    return Labelled(
        list(zip(marked["Q"], marked["A"], strict=True)),
        marked["N"],
        [tuple(line.split(" => ")) for line in marked["+"]],
        [prompt for line in marked["-"] for prompt in line.split("; ")],
    )
