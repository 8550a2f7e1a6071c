"""A host is one record: no other file knows which hosts there are, and a new record is all that one needs."""

import ast
import json
import os
import re
import shutil

import pytest

from heimdall.health.strays.evidence import read_records
from heimdall.health.suggestions import look_around
from heimdall.known import hosts
from heimdall.reclaim.worktrees.contents import AGENT_MEMORY
from support import CHECKOUT
from support import real_processes as real
from support.commands import run, run_argv
from support.garbage import write
from support.hooks import FULL, reason_of

PACKAGE = CHECKOUT / "heimdall"
NAMES = "|".join(host.name for host in hosts.ALL_HOSTS)
RECORDS = {name for name, value in vars(hosts).items() if isinstance(value, hosts.Host)}
MAY_NAME_A_HOST = {
    "known/hosts.py",
    "hosts/formats/transcripts/dialects.py",  # a reader for each format
    "known/roles.py",  # servers, two of which are a host's program in another mode
    "settings.py",  # the defaults of HMD_GC_CC_*
}


def host_knowledge(source):
    """Uses of one host's record, and words that name a host, its folder or its variable. Sentences are only shown."""
    for node in ast.walk(ast.parse(source)):
        name = getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", None)
        text = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
        if name in RECORDS:
            yield name
        elif " " not in text and re.search(rf"(?<![a-z])({NAMES})", text, re.IGNORECASE):
            yield text
        elif isinstance(node, ast.Compare) and any(host.title in ast.unparse(node) for host in hosts.ALL_HOSTS):
            yield ast.unparse(node)


@pytest.mark.parametrize(
    "source",
    [
        "from heimdall.known.hosts import CODEX",
        "host is hosts.QWEN",
        "host.name in ('gemini', other)",
        "host.title == 'Claude Code'",
        "f'{home}/.claude/debug'",
        "os.environ['CODEX_HOME']",
    ],
)
def test_the_scan_sees_each_way_to_ask_which_host_it_is(source):
    assert list(host_knowledge(source))


def test_no_other_file_knows_which_hosts_there_are():
    files = {str(path.relative_to(PACKAGE)): path for path in PACKAGE.rglob("*.py") if path.name != "hot_spec.py"}
    found = {
        name: list(host_knowledge(path.read_text())) for name, path in files.items() if name not in MAY_NAME_A_HOST
    }
    assert {name: words for name, words in found.items() if words} == {}


@pytest.mark.isolated
@pytest.mark.parametrize(("host", "logs"), [(hosts.CLAUDE, "debug"), (hosts.CODEX, "log")], ids=["claude", "codex"])
def test_a_literal_tilde_in_a_hosts_variable_is_expanded_everywhere(host, logs, home):
    env = {host.moved_by.name: "~/moved"}
    write(home / "moved" / logs / "a.txt", bytes(1 << 20))
    assert run("heimdall-setup", "install", "--host", host.name, "--yes", env=env).returncode == 0
    assert (home / "moved" / host.setup.hooks_file).exists()
    piles = json.loads(run("heimdall-cleanup", "--deep", "--quick", "--json", env=env).stdout)["items"]
    assert [pile["path"] for pile in piles] == [str(home / "moved" / logs)]


def test_a_literal_tilde_hides_neither_the_session_list_nor_a_skill(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/moved")
    write(home / "moved/sessions/7.json", b'{"sessionId": "s", "pid": 7}')
    write(home / "moved/skills/mac-deep-clean/SKILL.md")
    assert read_records().listed_pids == {"s": 7} and look_around().has_deep_clean_skill


def test_a_worktree_is_kept_for_every_root_that_the_guard_knows():
    assert {".claude/agent-memory/", ".qwen/memory/", ".qwen/team-memory/"} <= set(AGENT_MEMORY)


MADE_UP = """
ACME = Host(
    "acme",
    "Acme Agent",
    ".acme",
    signature=Signature(("acme",), pid_keys=("ACME_PID",)),
    hooks=Hooks(
        {SESSION_START: "Hi", PROMPT: "Asked", PRE_TOOL: "Using", POST_TOOL: "Used", STOP: "Done", SESSION_END: "Bye"},
        {"save": WRITE, "sh": SHELL, "delegate": AGENT},
    ),
    setup=Setup(hooks_file="config.json", timeout_units_per_second=10),
    folders=Folders(logs="traces"),
    notes=Notes(roots=("notes",)),
)
ALL_HOSTS = (ACME, """


@pytest.mark.isolated
def test_a_new_host_needs_only_its_record(tmp_path, home, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "source/heimdall")
    records = copy / "known/hosts.py"
    records.write_text(records.read_text().replace("\nALL_HOSTS = (", MADE_UP))
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    write(home / ".acme/traces/a.txt", bytes(1 << 20))

    assert "Hosts: Acme Agent" in run("heimdall-setup", "install", "--yes").stdout
    [group] = json.loads((home / ".acme/config.json").read_text())["hooks"]["Using"]
    assert (group["matcher"], group["hooks"][0]["timeout"]) == ("save|sh|delegate", 1200)
    doctor = run("heimdall-setup", "doctor", "--host", "acme")
    assert doctor.returncode == 0 and "Bye" in doctor.stdout, doctor.stdout

    def denial(tool, **arguments):
        payload = json.dumps({"hook_event_name": "Using", "tool_name": tool, "tool_input": arguments})
        return reason_of(json.loads(run_argv(["sh", "-c", group["hooks"][0]["command"]], FULL, payload).stdout))

    assert "RAM gate" in denial("sh", command="acme -p review")
    assert "no frontmatter" in denial("save", file_path="~/.acme/notes/a.md", content="text")

    [pile] = json.loads(run("heimdall-cleanup", "--deep", "--quick", "--json").stdout)["items"]
    assert (pile["kind"], pile["path"]) == ("debug logs", str(home / ".acme/traces"))

    server = real.python(real.write_script(tmp_path / "mcp-server.py"))
    pid = real.orphan(server, wait_for_line=True, env=os.environ | {"ACME_PID": str(real.dead_pid())})
    report = run("heimdall-cleanup", "--strays", "--json", env={"HMD_STRAY_AGE_MIN_SEC": "0"}).stdout
    assert [(stray["pid"], stray["confidence"]) for stray in json.loads(report)["strays"]] == [(pid, "proven")]
