"""The guard as a hook, against a bare Python."""

import json
import statistics
import subprocess
from pathlib import Path

from harness import report, report_against_bare_python, script, time_ms

from support.memory_roots import call, note, put

GUARD = [script("heimdall-guard")]


def payload(path, content, denied=False):
    data = json.dumps(call("Write", file_path=path, content=content)).encode()
    done = subprocess.run(GUARD, input=data, capture_output=True)
    assert bool(done.stdout) == denied and not done.stderr, done
    return data


def index_write(count, listed=None):
    root = Path.home() / f".claude/projects/-notes-{count}/memory"
    for number in range(count):
        put(root / f"note-{number}.md", note(f"Note {number}", body="Some words.\n" * 40))
    lines = [f"- [Note {number}](note-{number}.md) — Indent with tabs\n" for number in range(count)]
    put(root / "MEMORY.md", "".join(lines).replace("Indent", "Indnet", 1))
    return payload(root / "MEMORY.md", "".join(lines[:listed]), denied=listed is not None)


for number in range(50):
    put(Path.home() / f".claude/projects/-other-{number}/memory/MEMORY.md", "")

for what, stdin, at_most in [
    ("a write outside a memory root", payload(Path.home() / "app/main.py", "pass\n" * 200), 2),
    ("a Markdown write outside a memory root, 50 projects", payload(Path.home() / "app/README.md", "x\n" * 200), 2),
    ("a note write", payload(Path.home() / ".qwen/memories/a.md", note()), None),
    ("an index write, 200 notes", index_write(200), 3),
    ("an index write, 200 notes, denied for lacking all", index_write(200, listed=0), 3),
    ("an index write, 2,000 notes", index_write(2000), None),
]:
    report_against_bare_python(what, GUARD, at_most, stdin)

writes = [index_write(200), index_write(2000), index_write(20_000)]
rounds = [[time_ms(GUARD, stdin) for stdin in writes] for _ in range(15)]
small, medium, large = map(statistics.median, zip(*rounds, strict=True))
report("2,000 notes against 200", medium / small, at_most=10, detail=f"{medium:.1f} ms against {small:.1f} ms")
report("20,000 notes against 2,000", large / medium, at_most=10, detail=f"{large:.1f} ms against {medium:.1f} ms")
