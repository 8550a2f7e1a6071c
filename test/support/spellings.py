"""The usual spelling of each call that runs in shell rc files, hooks and agents' calls, and others of the same work."""

_REST_BY_PROGRAM = {
    "heimdall-sysmon": [
        ("--quiet", "-q", "-q --json", "-qn"),
        ("--agents", "--json --agents", "--agents -q"),
    ],
    "heimdall-cleanup": [
        ("--json --quick", "--quick --json", "report --quick --repo=. --json", "--quick -v"),
        ("--advise --quick", "--quick advise", "--repo . --quick --advise --json"),
        ("--auto --quick", "--quick --auto -q", "--repo=. --auto --quick --json", "--auto --quick -nv"),
        ("--strays", "--json --strays", "--strays -v", "--strays --apply -ny"),
        ("--history", "--json --history"),
    ],
    "heimdall-gc": [
        ("run --quick --quiet", "-q --quick", "--quick -qn run", "--json --quick --repo=. --main main"),
        ("temp --quiet", "-q temp-files", "temp --json"),
    ],
    "heimdall-gate": [
        ("", "--json", "--no-record --agents=2", "--need 1M --json"),
        ("run --need 1M -- true", "run --timeout=10m --need=1M true", "run true", "run --max 1G -- true"),
        ("status", "status --json"),
        ("history", "history --json --limit=5"),
    ],
    "heimdall-memory": [
        ("add-insight s sre redis", "--db memory.db add-insight s sre -- redis 2", "add-insight --json s sre redis"),
        ("query redis", "query redis --limit=1", "--db memory.db query redis", "query --since 7d redis cache --json"),
        ("recall redis", "--json recall --history redis --until=2099-01-01", "recall --category=sre --session s redis"),
        ("context", "context --budget=500 --session s", "--db=memory.db context redis"),
        ("core set s goal x", "--db memory.db core set s goal x", "core --json set s goal -- x"),
        ("core show", "--json core show s"),
        ("query-graph redis", "query-graph --format=mermaid redis --limit 5"),
    ],
    "heimdall-guard": [
        ("--require docs/TODO.md", "--require=docs/TODO.md"),
        ("check", "check --json", "check . --host=qwen"),
    ],
    "heimdall-hook": [("--host claude", "--host=claude", "")],
}
SPELLINGS = {
    f"{program} {rests[0]}".strip(): [f"{program} {rest}".strip() for rest in rests]
    for program, groups in _REST_BY_PROGRAM.items()
    for rests in groups
}
