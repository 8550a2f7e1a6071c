"""Scoring graph extraction on labelled sentences. `python test/support/labelled_edges.py FILE...` prints the errors."""

import sys
from pathlib import Path

from heimdall.memory.extraction import extract_facts


def edges(text):
    return {f"{fact.source} -> {fact.predicate} -> {fact.target}" for fact in extract_facts(text)}


def read_cases(path):
    """Each text with the set of its edges."""
    cases = []
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        if line.startswith("    "):
            cases[-1][1].add(line.strip())
        elif line and not line.startswith("# "):
            cases.append((line.replace("\\n", "\n"), set()))
    return cases


def score(cases):
    """Precision, recall and the errors. An edge is right only if both names and the predicate match exactly."""
    right, wrong, missed = 0, [], []
    for text, expected in cases:
        found = edges(text)
        right += len(found & expected)
        wrong += [f"wrong   {edge}   in {text!r}" for edge in sorted(found - expected)]
        missed += [f"missed  {edge}   in {text!r}" for edge in sorted(expected - found)]
    return right / (right + len(wrong)), right / (right + len(missed)), wrong + missed


if __name__ == "__main__":
    for name in sys.argv[1:]:
        cases = read_cases(name)
        precision, recall, errors = score(cases)
        counts = (
            f"{len(cases)} texts, {sum(not e for _, e in cases)} with no edge, {sum(len(e) for _, e in cases)} edges"
        )
        print(*errors, f"{name}: {counts}: precision {precision:.3f}, recall {recall:.3f}", sep="\n")
