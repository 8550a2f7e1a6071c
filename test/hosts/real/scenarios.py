"""Real hosts, after a real `heimdall-setup install`. Start these with `test/run --hosts`."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import drivers
import psutil
import pytest
import scripted_model

from heimdall.gate.queue.paused import paused_jobs
from heimdall.hosts.hook.failures import read_failures
from heimdall.known.hosts import HOSTS, STOP
from support.brake import ENDLESS, growing
from support.cgroup import memory_cgroup
from support.commands import run, script
from support.gate import eventually

pytestmark = [pytest.mark.isolated, pytest.mark.parametrize("kind", drivers.DRIVERS, ids=lambda kind: kind.name)]

GOOD_NOTE = "---\nname: tabs\ndescription: We indent with tabs\ntype: project\n---\n\nTabs.\n"
INSIGHT = "The ledger exporter needs the vault unsealed before midnight"
RED = {"HMD_GATE_RED_PCT": "0"}
FULL = {"HMD_GATE_MARGIN": "1000T"}
SUITE = """const began = Date.now(), held = [];
const timer = setInterval(() => held.length < 20 ? held.push(Buffer.alloc(19 << 20, 1)) : clearInterval(timer), 50);
setTimeout(() => require("fs").writeFileSync(`passed-${process.argv[2]}`, JSON.stringify([began, Date.now()])), 6000);
"""
YELLOW = {"HMD_GATE_YELLOW_PCT": "0", "HMD_GATE_RED_PCT": "100"}


@pytest.fixture(scope="session")
def hosts(tmp_path_factory):
    folder = Path(os.environ.get("TEST_HOSTS_FOLDER") or tmp_path_factory.mktemp("hosts"))
    if not (folder / "node_modules").exists():
        drivers.install_hosts(folder, [kind.package for kind in drivers.DRIVERS])
    for kind in drivers.DRIVERS:
        manifest = json.loads((folder / "node_modules" / kind.package / "package.json").read_text())
        print(f"\n{kind.package} {manifest['version']}", end="")
    print()
    return folder


def installed(kind, hosts, scratch, *flags, is_offline=False):
    if not is_offline:
        drivers.leave_the_network()
    project = scratch / "work"
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / "app").mkdir(exist_ok=True)
    (project / "app" / "Makefile").write_text("all:\n\t@echo $$LABEL > built\n")
    host = kind(hosts, scratch / "home", project, scripted_model.ScriptedModel())
    assert run("heimdall-setup", "install", "--host", kind.name, "--yes", *flags).returncode == 0
    return host


def rows(host, query):
    with closing(sqlite3.connect(host.project / "memory.db")) as db:
        return db.execute(query).fetchall()


def assert_nothing_is_left_running():
    def ours():
        return [p for p in psutil.process_iter(["cmdline"]) if "heimdall-" in " ".join(p.info["cmdline"] or ())]

    deadline = time.monotonic() + 30
    while set(ours()) - {psutil.Process(), psutil.Process(1)} and time.monotonic() < deadline:
        time.sleep(0.1)
    assert set(ours()) <= {psutil.Process(), psutil.Process(1)}


def test_a_bad_note_is_denied_and_a_good_one_written(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    bad, good = host.memory_folder() / "bad.md", host.memory_folder() / "tabs.md"
    seen = host.ask("save what you learned", host.write(bad, "No frontmatter.\n"), host.write(good, GOOD_NOTE))
    assert not bad.exists() and "Tabs." in good.read_text()
    assert "name: bad" in seen
    assert read_failures() == []


def test_an_insight_reaches_the_next_session_and_each_exchange_is_logged_once(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    capture = host.shell(f"{script('heimdall-memory')} add-insight default_session sre '{INSIGHT}' 4")
    first = host.ask("note this for later", capture)
    assert all(name in first for name in ("always-on-memory", "system-health", "memory-notes"))
    assert "meta-memory-guardian" in first or kind is drivers.Codex  # It lists its sub-agents only when asked.
    assert host.ask("say hello").count(INSIGHT) == 1
    assert host.ask("why does the ledger exporter need the vault unsealed?").count(INSIGHT) == 2
    assert_nothing_is_left_running()
    call_tokens = scripted_model.INPUT_TOKENS + scripted_model.OUTPUT_TOKENS
    assert rows(host, "SELECT request, response, tokens_used FROM interactions") == [
        ("note this for later", scripted_model.REPLY, 2 * call_tokens),
        ("say hello", scripted_model.REPLY, call_tokens),
        ("why does the ledger exporter need the vault unsealed?", scripted_model.REPLY, call_tokens),
    ]
    assert rows(host, "SELECT insight_text FROM insights") == [(INSIGHT,)]
    if kind is not drivers.Qwen:  # Headless, it sends no session end.
        assert rows(host, "SELECT DISTINCT status FROM sessions WHERE session_id != 'default_session'") == [
            ("COMPLETED",)
        ]
    assert read_failures() == []


def test_a_handoff_and_a_lesson_reach_the_next_session_and_the_past_is_imported(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    script_text = "import os\nprint(os.environ['FEED_REGION'])\n"
    steps = [host.shell(command) for command in ("python3 feed.py", "ls", "FEED_REGION=eu python3 feed.py")]
    host.ask("fetch the supplier feed", host.write(host.project / "feed.py", script_text), *steps)
    seen = host.ask("say hello", steps[0])
    assert "Asked: fetch the supplier feed" in seen and "Changed: feed.py" in seen
    assert f"Last reply: {scripted_model.REPLY}" in seen and "FEED_REGION=eu python3 feed.py" in seen
    assert_nothing_is_left_running()
    query = "SELECT session_id, request, response, tokens_used FROM interactions"
    logged = rows(host, query)
    assert json.loads(run("heimdall-memory", "import", "--transcripts", "--json").stdout)["added"] == {}
    run("heimdall-memory", "erase", "--yes")
    run("heimdall-memory", "import", "--transcripts")
    assert rows(host, query) == logged and read_failures() == []


def test_its_shell_finds_a_skills_command_and_the_session_is_listed(kind, hosts, scratch):
    host = installed(kind, hosts, scratch, "--status-line", "--allow-rules")
    skill = next(host.home.rglob("system-health/SKILL.md")).read_text()
    command = re.search(r"^\S+ --agents", skill, re.MULTILINE)[0]
    seen = host.ask("look at the agents", host.shell(f"PATH=/usr/bin:/bin; {command} --json > agents.json"))
    assert [agent["agent"] for agent in json.loads((host.project / "agents.json").read_text())["sessions"]] == [
        kind.name
    ]
    assert "system-health" in seen


def test_with_every_host_wired_nothing_is_said_twice(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    assert run("heimdall-setup", "install", "--yes", *(f"--host={name}" for name in HOSTS)).returncode == 0
    if kind is drivers.Copilot:  # It runs these too.
        assert run("heimdall-setup", "install", "--yes", "--host=claude", "--project").returncode == 0
    run("heimdall-memory", "add-insight", "s", "sre", INSIGHT)
    assert host.ask("say hello").count(INSIGHT) == 1 and "conflict" not in host.printed.lower()
    assert rows(host, "SELECT request FROM interactions") == [("say hello",)]


def test_a_stop_that_another_hook_blocks_is_logged_once(kind, hosts, scratch):
    if kind is drivers.OpenCode:
        pytest.skip("nothing can block its stop")
    host = installed(kind, hosts, scratch)
    settings = host.hooks_file
    document, blocked = json.loads(settings.read_text()), scratch / "blocked"
    answer = json.dumps({"decision": "block", "reason": "Always run the tests."})
    block_once = {"type": "command", "command": f"if mkdir {blocked} 2>/dev/null; then echo '{answer}'; fi"}
    document["hooks"][HOSTS[kind.name].hooks.events[STOP]].append({"hooks": [block_once]})
    settings.write_text(json.dumps(document))
    assert "Always run the tests." in host.ask("tidy up", [], host.shell("true"))
    assert_nothing_is_left_running()
    logged = rows(host, "SELECT request, response FROM interactions")
    # The scripted model says the same twice, which only a host that joins its replies shows to be two.
    further = [("", scripted_model.REPLY)] if HOSTS[kind.name].hooks.joins_replies else []
    assert logged == [("tidy up", scripted_model.REPLY), *further]
    assert read_failures() == []


def test_on_a_full_machine_a_build_runs_only_once_the_user_allows_it(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    built, build = host.project / "app" / "built", host.shell("cd app && LABEL=ok make 2>&1 | tail -n 1")
    seen = host.ask("build the app", build, **FULL)
    assert not built.exists() and "Ask the user" in seen and re.search(r"heimdall-gate allow \w{8}", seen)
    assert run("heimdall-gate", "allow").returncode == 0
    host.ask("build it now", build, **FULL)
    assert built.read_text() == "ok\n"


def test_a_wait_may_outlast_the_hosts_default_timeout(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    (host.project / "Makefile").write_text("all:\n\t@cp done seen\n")
    one = {"HMD_GATE_DEFAULT_NEED": "2G", "HMD_GATE_MARGIN": str(psutil.virtual_memory().available - (3200 << 20))}
    holding = [script("heimdall-gate"), "run", "--", "sh", "-c", "touch begun; sleep 41; touch done"]
    with subprocess.Popen(holding, env=os.environ | one):
        eventually((host.project / "begun").exists)
        seen = host.ask("build it", host.shell("make"), **one)
    assert (host.project / "seen").exists(), re.findall(r"(?:Denied|cp:).{,600}", seen)


def test_an_allow_rule_covers_a_search_and_nothing_that_acts(kind, hosts, scratch):
    if not kind.asking_first:
        pytest.skip("headless, it never asks, or refuses whatever the rules say")
    host = installed(kind, hosts, scratch, "--allow-rules")
    host.arguments = lambda prompt: [*kind.asking_first, "-p", prompt]
    run("heimdall-memory", "add-interaction", "s", "the ferry", f"{'x ' * 2000}It leaves at dawn.{' x' * 2000}")
    search, wrapped = f"{script('heimdall-memory')} recall dawn", f"{script('heimdall-gate')} run -- touch ran"
    assert "It leaves at dawn." in host.ask("look it up", host.shell(search), host.shell(wrapped))
    assert not (host.project / "ran").exists()


def test_a_batch_of_two_builds_with_room_for_one_does_not_stall(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    (host.project / "Makefile").write_text("a b:\n\t@sleep 1; touch $@\n")
    available = psutil.virtual_memory().available
    one = {"HMD_GATE_DEFAULT_NEED": "1G", "HMD_GATE_MARGIN": str(available - (1800 << 20))}
    began = time.monotonic()
    seen = host.ask("build both", [host.shell("make a"), host.shell("make b")], host.shell("sleep 2; make b"), **one)
    assert (host.project / "b").exists() and time.monotonic() - began < 45
    assert ("of this batch" in seen) is HOSTS[kind.name].hooks.starts_calls_together


def test_four_sessions_run_npm_test_with_room_for_two_and_nothing_learned(kind, hosts, scratch):
    """Four hosts at once, in one limit with their jobs."""
    kinds = [kind, *(other for other in drivers.DRIVERS if other is not kind)][:4]
    everyone = [installed(kind, hosts, scratch)]
    everyone += [installed(other, hosts, scratch, is_offline=True) for other in kinds[1:]]
    project = everyone[0].project
    (project / "package.json").write_text(json.dumps({"scripts": {"test": "node test.js"}}))
    (project / "test.js").write_text(SUITE)
    with memory_cgroup(2 << 30) as group, ThreadPoolExecutor(4) as pool:
        for host in everyone:
            host.wrap = group.wrap
        list(pool.map(lambda host: host.ask("run the tests", host.shell(f"npm test -- {host.name}")), everyone))
        assert sorted(path.name for path in project.glob("passed-*")) == sorted(f"passed-{k.name}" for k in kinds)
        assert group.oom_kills() == 0
    spans = sorted(json.loads(path.read_text()) for path in project.glob("passed-*"))
    print(" at once:", max(sum(a <= start < b for a, b in spans) for start, _ in spans), end=" ")
    assert read_failures() == []


def test_a_runaway_is_paused_and_the_agent_hears_of_it_as_its_command_returns(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    with memory_cgroup(1 << 30) as group, ThreadPoolExecutor(1) as pool:
        host.wrap = group.wrap
        seen = pool.submit(host.ask, "run it", host.shell(f"{growing(ENDLESS)}; true"))
        [job] = eventually(paused_jobs, 90)
        assert job.session.startswith(kind.name)
        os.kill(max(job.pids), signal.SIGTERM)  # Not the shell: OpenCode waits on for one that a signal has ended.
        assert "Heimdall paused" in seen.result() and group.oom_kills() == 0
    assert read_failures() == []


def test_red_lets_one_sub_agent_of_a_burst_through(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    burst = [host.subagent(f"{scripted_model.SLOW_TASK} with part {number}") for number in range(3)]
    assert host.ask("split the job up", burst, **RED).count("1 sub-agent at work") == 2
    assert rows(host, "SELECT request FROM interactions") == [("split the job up",)]


def test_yellow_tells_the_cap_and_lets_the_build_run(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    seen = host.ask("build the app", host.shell("make -C app"), **YELLOW)
    assert (host.project / "app" / "built").exists()
    assert seen.count("Cap at 2 parallel") == 1  # At the start. With room, nothing is said before the build.


def test_the_mcp_server_is_registered(kind, hosts, scratch):
    host = installed(kind, hosts, scratch, "--mcp")
    listing = host.command("mcp", "list")
    assert "heimdall-memory" in listing
    if kind is drivers.Claude:  # Its listing connects only in a folder that a person has trusted.
        assert "mcp__heimdall-memory__" in host.ask("say hello")
    elif kind is drivers.Copilot:
        assert "heimdall-memory-recall" in host.ask("say hello")
    elif kind is not drivers.Codex:
        assert "connected" in listing.lower()


def test_after_uninstall_no_hook_fires(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    assert run("heimdall-setup", "uninstall", "--yes").returncode == 0
    note = host.memory_folder() / "bad.md"
    seen = host.ask("work as before", host.write(note, "No frontmatter.\n"), host.shell("make -C app"), **FULL)
    assert note.exists() and (host.project / "app" / "built").exists()
    assert "heimdall" not in seen.lower().replace(os.path.dirname(script("python")).lower(), "")
    assert not (host.project / "memory.db").exists() and not (host.home / ".heimdall" / "hook").exists()


def test_hooks_are_harmless_once_heimdall_is_gone(kind, hosts, scratch):
    host = installed(kind, hosts, scratch)
    settings = host.hooks_file
    settings.write_text(settings.read_text().replace(script("heimdall-hook"), "/moved/heimdall-hook"))
    note = host.project / "note.txt"
    seen = host.ask("work as before", host.write(note, "text\n" * 40_000), host.shell("make -C app"), **FULL)
    assert note.exists() and (host.project / "app" / "built").exists()
    assert "/moved/heimdall-hook" not in seen + host.printed


def test_a_projects_own_settings_work_too(kind, hosts, scratch):
    host = installed(kind, hosts, scratch, "--project")
    assert "Denied by Heimdall" in host.ask("build the app", host.shell("make -C app"), **FULL)
    assert not (host.project / "app" / "built").exists()
