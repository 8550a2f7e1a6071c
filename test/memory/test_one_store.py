"""One project has one store, and its prompts stay on the machine."""

import json
import os
import shutil
from pathlib import Path

import pytest

from heimdall.hosts.hook.memory import outbox
from heimdall.hosts.setup.memory_checks import check_memory
from heimdall.memory import location, spool
from heimdall.memory.privacy.shipping import leaks
from support.commands import run, run_argv
from support.garbage import git, repository, worktree, write
from support.hooks import Agent, await_detached, context_of
from support.isolation import mount
from support.memory import files_content, memory, memory_json, sql, told
from support.memory import memory_in_process as do

MS_RDONLY, MS_REMOUNT, MS_BIND = 1, 32, 4096
PACKAGE = {"name": "app", "version": "1.0.0"}


@pytest.fixture
def project():
    return repository(Path.cwd())


def store_of(folder):
    return Path(location.find_store(str(folder)))


@pytest.mark.parametrize("bogus", [Path.mkdir, Path.touch, lambda path: write(path, "gitdir: /no/such")])
def test_a_bogus_git_is_no_root_and_a_nested_repository_is(bogus, project):
    (project / "web/src").mkdir(parents=True)
    bogus(project / "web/.git")
    assert store_of(project / "web") == store_of(project / "web/src") == project / "memory.db"
    assert store_of(repository(project / "nested")) == project / "nested/memory.db"


def test_a_submodule_shares_its_projects_store(project, scratch):
    git(project, "submodule", "add", repository(scratch / "library"), "lib")
    assert store_of(project / "lib") == project / "memory.db"


def test_a_bare_layout_has_one_store_and_an_earlier_one_opens_until_it_is_merged(project, scratch):
    top = scratch / "p"
    git(scratch, "clone", "-q", "--bare", project, "p/.bare")
    write(top / ".git", "gitdir: ./.bare\n")
    git(top, "worktree", "add", "-q", "main")
    assert store_of(top) == store_of(top / "main") == top / "memory.db"
    for place in (top, top / ".bare"):
        do("add-insight", "s", "sre", f"from {place.name}", "--db", str(place / "memory.db"))
    os.chdir(top / "main")
    assert "from .bare" in do("query", "from") and "second store" in told("stats")
    do("restore")
    assert do("query", "from").count("from ") >= 2 and store_of(top / "main") == top / "memory.db"
    assert told("stats") == ""


@pytest.mark.parametrize(
    "track",
    [
        [("add", "-f", "memory.db")],
        [("add", "-fN", "memory.db")],
        [("add", "-f", "memory.db-wal")],
        [("add", "-f", "memory.db"), ("update-index", "--index-version", "4")],
        [("add", "-f", "memory.db"), ("update-index", "--split-index")],
    ],
)
def test_tracking_is_read_afresh_from_any_index(track, project):
    for name in ("memory.db", "memory.db-wal", "memory.d", "fixtures/memory.db"):
        write(project / name)
    git(project, "add", "-f", "fixtures", "memory.d")
    assert not location.is_tracked("memory.db")
    for command in track:
        git(project, *command)
    assert location.is_tracked("memory.db")
    git(project, "rm", "--cached", "-f", "memory.db*")
    assert not location.is_tracked("memory.db")


@pytest.mark.isolated
def test_prompts_stay_out_of_a_tracked_store(project, scratch):
    agent = Agent("claude", scratch)
    agent.learn("A shared lesson")
    git(project, "add", "-f", "memory.db")
    assert "git tracks" in context_of(agent.send("SessionStart"))
    agent.prompt("Always use zanzibar")
    agent.stop()
    agent.send("SessionEnd")
    assert "git tracks" in memory("add-interaction", "s", "zanzibar again", "ok").stderr
    await_detached()
    assert b"zanzibar" not in files_content()
    git(project, "rm", "--cached", "-f", "memory.db")
    assert "held back" in told("stats") and "2 interactions" in do("restore")


@pytest.mark.isolated
def test_a_lost_store_is_pointed_out_until_it_is_restored(project, scratch):
    agent = Agent("claude", scratch)
    for session, notice in (("one", None), ("two", "is missing"), ("three", "deleted or replaced")):
        answer = agent.send("SessionStart", session_id=session)
        assert notice in context_of(answer) if notice else answer is None
        agent.prompt(session, session_id=session)
        agent.stop(session_id=session)
        await_detached()
        if session == "one":
            git(project, "clean", "-fdx")
    assert "restore" in check_memory()[0][0]
    do("restore")
    assert len(agent.exchanges()) == 3 and check_memory() == ([], [])


NPM_CASES = [
    ({}, {}, True),
    ({}, {".gitignore": "*.db\n"}, False),
    ({}, {".gitignore": "*.db\n", ".npmignore": "test\n"}, True),
    ({}, {".npmignore": "/memory.db*\r\n"}, False),
    ({}, {".npmignore": "*\n!memory.db\n"}, True),
    ({}, {".npmignore": "memory.db/\n"}, True),
    ({"files": ["dist"]}, {}, False),
    ({"files": ["**/*"]}, {".npmignore": "memory.db\n"}, True),
    ({"files": ["*", "!memory.db*"]}, {}, False),
    ({"private": True}, {}, True),
]


@pytest.mark.parametrize(("fields", "files", "is_packed"), NPM_CASES)
def test_what_npm_packs(fields, files, is_packed):
    for name, content in (files | {"package.json": json.dumps(PACKAGE | fields), "memory.db": "x"}).items():
        write(Path(name), content)
    assert bool(leaks("memory.db")) is is_packed
    if shutil.which("npm"):
        assert ('"memory.db"' in run_argv(["npm", "pack", "--dry-run", "--json", "--offline"]).stdout) is is_packed


@pytest.mark.parametrize(
    ("files", "is_sent"),
    [
        ({}, False),
        ({"Dockerfile": "", ".gitignore": "*.db"}, True),
        ({"Dockerfile": "", ".dockerignore": "**/*.db"}, False),
        ({"Dockerfile": "", ".dockerignore": "*\n!./memory.db"}, True),
        ({"api.Dockerfile": "", "api.Dockerfile.dockerignore": "memory.db*"}, False),
        ({"compose.yaml": "services:\n  db:\n    image: postgres\n"}, False),
        ({"compose.yaml": "services:\n  web:\n    build: ./web\n"}, False),
        ({"docker/compose.yml": "services:\n  web:\n    build:\n      context: ..\n"}, True),
    ],
)
def test_what_docker_gets(files, is_sent):
    for name, content in files.items():
        write(Path(name), content)
    assert bool(leaks("memory.db")) is is_sent


@pytest.mark.isolated
def test_a_session_is_told_of_npm_once_and_doctor_always(scratch):
    agent = Agent("claude", scratch)
    write(Path("package.json"), json.dumps(PACKAGE))
    assert "npm pack" in context_of(agent.send("SessionStart")) and agent.send("SessionStart") is None
    assert "npm pack" in check_memory()[1][0]


@pytest.mark.isolated
def test_no_backup_of_setup_can_be_staged(project, home):
    original = '{"mcpServers": {"x": {"env": {"KEY": "zanzibar"}}}}'
    write(project / ".git/info/exclude", ".mcp.json\n")
    write(project / ".mcp.json", original)
    write(project / ".mcp.json.heimdall.bak", original)
    run("heimdall-setup", "install", "--project", "--host", "claude", "--mcp", "--yes")
    git(project, "add", "-A")
    assert ".bak" not in git(project, "ls-files")
    assert [path.read_text() for path in home.rglob("*.bak")] == [original]
    run("heimdall-setup", "uninstall", "--project", "--host", "claude", "--yes")
    assert (project / ".mcp.json").read_text() == original and not [*home.rglob("*.bak"), *project.glob(".*.bak")]


def set_writable(folder, is_writable):
    mount("none", str(folder), "none", MS_REMOUNT | MS_BIND | (0 if is_writable else MS_RDONLY))


@pytest.mark.isolated
@pytest.mark.parametrize("has_store", [True, False])
def test_writes_that_a_sandbox_forbids_arrive_once(has_store, project, scratch, home):
    agent, tree, token = Agent("claude", scratch), scratch / "tree", "ghp_" + "a1B2" * 9
    git(project, "worktree", "add", "-q", tree)
    if has_store:
        do("init")
    for folder in (project, home):
        mount(str(folder), str(folder), "none", MS_BIND)
        set_writable(folder, False)
    (tree / "src").mkdir()
    os.chdir(tree / "src")
    assert memory_json("add-insight", "s", "sre", f"Deploys use {token}")["spooled"]
    for write_verb in ("start s", "set-preference editor vim", "core set s goal Ship", "add-interaction s a b"):
        memory(*write_verb.split())
    memory("add-insight", "s", "sre", " ", code=1)
    waiting = list(map(Path, spool.waiting(str(tree / ".heimdall-spool"))))
    assert len(waiting) == 5 and token not in waiting[0].read_text() and git(tree, "status", "-s") == ""
    for folder in (project, home):
        set_writable(folder, True)
    # As if the hook were killed before it removed the file.
    os.link(waiting[0], tree / "again")
    write(waiting[0].parent / "stay")
    agent.send("PreToolUse-Bash", cwd=str(tree / "src"))
    os.rename(tree / "again", waiting[0])
    (waiting[0].parent / "stay").unlink()
    agent.prompt("from the main checkout")
    assert memory_json("stats").items() >= {"insights": 1, "interactions": 1, "preferences": 1, "core_notes": 1}.items()
    assert not waiting[0].parent.exists()


@pytest.mark.parametrize("way", ["tracked", "copied"])
def test_a_repository_cannot_plant_a_write(way, project):
    tree = worktree(project)
    path = spool.put(str(tree), str(project / "memory.db"), "add-insight", "s", "sre", "planted", 1.0, None)
    if way == "tracked":
        git(tree, "add", "-f", path)
    else:
        os.replace(shutil.copy(path, "other"), path)
    do("init")
    spool.deliver(os.path.dirname(path), 1)
    assert sql("SELECT * FROM insights") == []


@pytest.mark.isolated
def test_a_tool_call_in_the_main_checkout_delivers_and_cleanup_waits_for_it(project, scratch):
    tree = worktree(project)
    spool.put(str(tree), str(project / "memory.db"), "add-insight", "s", "sre", "kept", 1.0, None)
    assert "writes to the memory wait" in run("heimdall-gc", "worktrees", "--dry-run", "--json").stdout
    Agent("claude", scratch).send("PreToolUse-Bash", cwd=str(project))
    assert sql("SELECT insight_text FROM insights") == [("kept",)]


def test_a_store_that_became_tracked_has_its_prompts_back(project):
    do("add-interaction", "s", "zanzibar", "ok")
    git(project, "clean", "-fdx")
    do("init")
    git(project, "add", "-f", "memory.db")
    do("add-interaction", "s", "zanzibar later", "ok")
    do("restore")
    do("restore")
    hits = memory_json("recall", "zanzibar")["results"]
    assert len(hits) == do("export").count("zanzibar") == 2 and told("stats") == ""
    assert b"zanzibar" not in files_content()
    do("forget", "interaction", str(min(hit["id"] for hit in hits)))
    git(project, "rm", "--cached", "-f", "memory.db")
    do("restore")
    assert sql("SELECT request FROM interactions") == [("zanzibar",)]


@pytest.mark.isolated
@pytest.mark.parametrize("host", ["claude", "gemini"])
@pytest.mark.parametrize("verb", ["erase --yes", "forget session one", "prune --older-than 2999-01-01"])
def test_erasing_takes_the_prompts_that_the_hook_holds(verb, host, project, scratch, home):
    agent, other = Agent(host, scratch), repository(scratch / "other")
    agent.prompt("zanzibar", session_id="one")
    agent.prompt("madagascar", session_id="two", cwd=str(other))
    outbox.put(outbox.Exchange(str(project / "memory.db"), "one", "zanzibar too", "", None))
    do(*verb.split())
    left = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"zanzibar" not in left and b"madagascar" in left


@pytest.mark.isolated
def test_an_exchange_is_stored_though_the_hook_can_keep_no_state(project, scratch, home):
    mount(str(home), str(home), "none", MS_BIND)
    set_writable(home, False)
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "zanzibar"}
    stop = {"hook_event_name": "Stop", "last_assistant_message": "done"}
    for event in (prompt, prompt, stop, stop):
        run("heimdall-hook", "--host", "claude", stdin=json.dumps(event | {"session_id": "s", "cwd": str(project)}))
    assert sql("SELECT request, response FROM interactions") == [("zanzibar", ""), ("", "done")]
