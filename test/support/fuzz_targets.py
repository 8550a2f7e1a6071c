"""For each parser: a sample input, and a function of any bytes that fails if the parser breaks a promise."""

import io
import json
import os

from heimdall.base.errors import HeimdallError
from heimdall.base.secrets import mask_command, mask_secrets
from heimdall.gate import heavy, workload
from heimdall.guard.index import limits, links, pointers
from heimdall.guard.notes import folder, frontmatter, repair, rules
from heimdall.health import filters, own_orphans
from heimdall.hosts.formats import patch
from heimdall.known import commands, hosts, roles
from heimdall.memory import records
from heimdall.memory.extraction import extract_facts, extract_preferences
from heimdall.memory.schema.text_tables import KINDS
from heimdall.memory.search import engine, related
from heimdall.memory.search import index as search_index
from heimdall.memory.store import open_store, transaction
from heimdall.memory.transfer import export, merging, reading
from heimdall.system import wslconfig
from heimdall.system.processes import procfs

PLACES = own_orphans.Places("/home/user", "/home/user/.heimdall", lambda path: " " in path)
# A store that does not exist opens as an empty one in memory.
NO_STORE = "/nonexistent/memory.db"
TOKEN = "Yh3" * 12
TARGETS = {}


def target(sample, *sources):
    """`sources` are the files and folders of the package whose strings the fuzzer should try."""

    def register(check):
        TARGETS[check.__name__] = (check, sample.encode(), sources)
        return check

    return register


def as_text(data):
    return data.decode("utf-8", "surrogateescape")


@target("12 1 12 ? 0.5 1-02:03:04 python3 /home/user/.heimdall/a b.py --agent=heimdall", "health", "known/commands.py")
def process_rows(data):
    line = as_text(data)
    for flag in filters.FILTERS:
        pid = filters.matching_pid(flag, line, PLACES)
        assert pid is None or 0 < pid == int(line.removeprefix("\ufeff").split()[0])


@target("a) S 1 (b")
def stat_lines(data):
    process = procfs.parse_stat(b"7 (%b) S 3 7 7 0 -1%b\n" % (data, b" 5" * 44))
    assert (process.pid, process.ppid, process.start, os.fsencode(process.name)) == (7, 3, 5, data)
    try:
        procfs.parse_stat(data)
    except (ValueError, IndexError):
        pass


@target("npx\0-y\0@scope/server-mcp@1\0--stdio", "known/commands.py", "known/roles.py", "health/own_orphans.py")
def command_lines(data):
    command = commands.parse_command(tuple(as_text(data).split("\0")))
    hosts.agent_name(command)
    roles.role_of(command)
    own_orphans.is_spawner(command)
    own_orphans.own_signature(command, PLACES, "/home/user")


@target('---\nname: "A"\ndescription: >\n  b\nmetadata:\n  type: user\n---\nBody\n', "guard")
def note_frontmatter(data):
    text = folder.as_text(data)
    head = frontmatter.parse(text)
    assert head is None or head.head + head.body == text
    for host in ("claude", "qwen"):
        suggestion = "\n".join(rules.suggested_frontmatter("a.md", text, host)) + "\n"
        assert rules.note_faults(suggestion, host) == []
        fixed = repair.repaired("a.md", text, host)
        assert repair.repaired("a.md", fixed, host) == fixed
        assert head is None or frontmatter.parse(fixed).body == head.body
        assert len(rules.note_faults(fixed, host)) <= len(rules.note_faults(text, host))


@target('- [A](a%20b.md "t") \u2014 `[x](y)`\n<!-- c -->\n```\n[b]: <c.md>\n```\n- [cut\u2026', "guard")
def index_links(data):
    text = folder.as_text(data)
    for link in links.find_links(text):
        pointers.possible_paths(link.target or "")
    note = folder.Note("new.md", text[:80], text[80:], None, text)
    longer = limits.appended(text, [limits.pointer_line(note)])
    assert "new.md" in [link.target for link in links.find_links(longer)]


@target(
    "a\nb\n\0*** Update File: a\n*** Move to: b\n@@ a\n-b\n+c\n*** End of File\n*** Add File: c\n+x\n*** End Patch",
    "hosts/formats/patch.py",
)
def patches(data):
    original, _, body = as_text(data).partition("\0")
    for change in patch.patch_changes({"command": f"*** Begin Patch\n{body}"}):
        try:
            change.result(original)
        except HeimdallError:
            pass


@target("A=1 timeout 5 npm run build 2>&1 | tee \"$(date)\" && sh -c 'make' <<E\ncargo test\nE", "hosts/hook")
def shell_commands(data):
    line = as_text(data)
    for part in workload.work_in(workload.parts_of_line(line)):
        assert heavy.why_heavy(part) != "" and isinstance(heavy.task_of(part), str) and len(workload.mark_of(part)) == 8


@target('[wsl2]\r\nmemory=8GB # a\nswap="1.5g"\nprocessors=4\n[experimental]\n', "system/wslconfig.py", "base/units.py")
def wsl_config(data):
    config = wslconfig.parse_wslconfig(data)
    assert len(config.problems) <= wslconfig.MAX_PROBLEMS + 1
    assert all(size is None or size >= 0 for size in (config.memory_bytes, config.swap_bytes, config.processors))


@target('when did "Billing API" use redis_cache* on 5 March 2024?', "memory/search")
def search_text(data):
    text = as_text(data)
    with open_store(NO_STORE) as db:
        with transaction(db):
            records.add_insight(db, "s", "sre", "Billing API uses redis_cache since March.")
            records.add_interaction(db, "s", "Why?", f"note {text}")
        with search_index.unless_unwritable(db):
            search_index.catch_up(db)
        engine.search(db, text, KINDS, 3)
        related.related(db, text)


@target(
    "Billing API doesn't use `redis`, but depends on Postgres 16. Always use pnpm, never npm.",
    "memory/extraction",
    "memory/learning",
)
def sentences(data):
    text = data.decode("utf-8", "replace")
    assert all(all(fact[:3]) for fact in extract_facts(text))
    assert all(key and value for key, value in extract_preferences(text))


@target(
    '{"kind":"insight","insight_id":1,"category":"sre","insight_text":"a","timestamp":"2025-01-02","superseded_by":2}\n'
    '{"kind":"insight","insight_id":2,"category":"sre","insight_text":"b","impact_score":2}\n'
    '{"kind":"preference","key":"k","value":"v"}\n'
    '{"type":"entity","name":"A","observations":["x"]}\n{"type":"relation","from":"A","relationType":"uses","to":"B"}\n',
    "memory/transfer",
    "memory/schema/models.py",
)
def imports(data):
    with open_store(NO_STORE) as db:
        try:
            _merge(db, data)
        except HeimdallError:
            assert export.row_count(db) == 0
            return
        rows = list(map(json.loads, export.json_lines(db, lambda count: None)))
    with open_store(NO_STORE) as db:
        _merge(db, "".join(json.dumps(row, allow_nan=False) + "\n" for row in rows).encode())
        assert export.row_count(db) == len(rows)


def _merge(db, data):
    staged = reading.stage(io.BufferedReader(io.BytesIO(data)), "input", lambda count: None)
    merging.Merge(db, staged, lambda count: None).run()


@target('curl -u a:b https://u:p@h/?token=c API_KEY="d" <private>e</private> Bearer f', "base")
def secrets(data):
    text = as_text(data)
    masked = mask_secrets(text)
    assert mask_secrets(masked) == masked
    assert TOKEN not in mask_secrets(f"{text} ghp_{TOKEN}")
    assert TOKEN not in mask_command([*text.split(" "), f"ghp_{TOKEN}"])
