"""Plans carried out on real files."""

import json
import os
import re
import shutil
import stat
import subprocess
import tomllib
from pathlib import Path

import pytest

from heimdall.base.errors import HeimdallError
from heimdall.hosts.setup import planners
from heimdall.hosts.setup.apply import apply_install, apply_uninstall
from heimdall.hosts.setup.files import shells
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import Plan
from heimdall.known.hosts import CLAUDE, CODEX, GEMINI, HOSTS, PRE_TOOL, QWEN
from support import CHECKOUT, payloads
from support.commands import run
from support.isolation import mount

pytestmark = pytest.mark.isolated

BIN = "/opt/heim dall/bin"


def install_plan(*hosts, project=None, folder=BIN, with_shells=()):
    plan = Plan()
    for host in hosts:
        planners.plan_host(plan, Layout(host, project), folder)
        planners.plan_mcp(plan, Layout(host, project), folder)
    planners.plan_single_skills(plan, project)
    for shell in with_shells:
        shells.plan_shell(plan, shell, f"{folder}/heimdall-sysmon")
    return plan


def install(*hosts, **options):
    plan = install_plan(*hosts, **options)
    assert [outcome.failure for outcome in apply_install(plan) if outcome.failure] == []
    return plan


def uninstall(*hosts, project=None):
    plan = Plan()
    for host in hosts or HOSTS.values():
        planners.plan_host_removal(plan, Layout(host, project))
    for shell in () if hosts else shells.SHELLS:
        shells.plan_shell_removal(plan, shell)
    assert [outcome.failure for outcome in apply_uninstall(plan) if outcome.failure] == []
    return plan


def put(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    path.chmod(mode)
    return path


def tree(folder):
    paths = (path for path in folder.rglob("*") if path.name != ".heimdall")
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


@pytest.mark.parametrize("lived_in", [False, True])
@pytest.mark.parametrize("in_project", [False, True])
def test_a_second_install_changes_nothing_and_uninstall_leaves_no_trace(lived_in, in_project, scratch, home):
    base = scratch / "work" if in_project else home
    options = {"project": str(base) if in_project else None}
    if lived_in:
        put(base / ".claude" / "settings.json", '{"hooks": {"Stop": []}}', 0o640)
        put(base / ".qwen" / "settings.json", '\ufeff{\r\n  // mine\r\n  "mcpServers": {}\r\n}')
        put(base / ".gemini" / "settings.json", "")
        put(base / ".codex" / "config.toml", '\ufeff# mine\r\n[mcp_servers.other]\r\ncommand = "x"')
        put(home / ".bashrc", b"alias caf\xe9=true")
        put(home / ".zshrc", "")
        (base / ".claude" / "skills").mkdir()
    before = tree(scratch)
    assert install_plan(*HOSTS.values(), **options).changes() and tree(scratch) == before
    assert install(*HOSTS.values(), with_shells=shells.SHELLS, **options).refusals == []
    assert install_plan(*HOSTS.values(), with_shells=shells.SHELLS, **options).changes() == []
    assert not (in_project and (home / ".claude").exists())
    assert uninstall(**options).refusals == []
    assert tree(scratch) == before


def test_each_host_gets_its_own_events_tools_and_units(home):
    install(*HOSTS.values())
    timeouts = {"claude": {10, 120}, "qwen": {10000, 60000}, "gemini": {10000, 120000}, "codex": {10, 120, 3}}
    timeouts["copilot"] = timeouts["claude"]
    for name in timeouts:
        with open(Layout(HOSTS[name]).hooks_file) as file:
            events = json.load(file)["hooks"]
        assert {group["hooks"][0]["timeout"] for [group] in events.values()} == timeouts[name]
        for _, recording in filter(lambda found: found[0] == name, payloads.recorded()):
            payload = payloads.load(name, recording)
            if not recording.startswith(("PostToolUse", "AfterTool", "PreComp")):
                [group] = events[payload["hook_event_name"]]
                assert re.fullmatch(group.get("matcher", ""), payload.get("tool_name", ""))
    server = {"heimdall-memory": {"command": f"{BIN}/heimdall-memory", "args": ["mcp"]}}
    for path in (".claude.json", ".qwen/settings.json", ".gemini/settings.json"):
        assert json.loads((home / path).read_text())["mcpServers"] == server
    assert tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"] == server
    agent = tomllib.loads((home / ".codex/agents/meta-memory-guardian.toml").read_text())
    assert list(agent) == ["name", "description", "developer_instructions"]


def test_the_hosts_own_variables_move_their_folders(scratch, home):
    for name in ("CLAUDE_CONFIG_DIR", "QWEN_HOME", "GEMINI_CLI_HOME", "CODEX_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"):
        os.environ[name] = str(scratch / name)
    install(*HOSTS.values())
    assert sorted(path.name for path in home.iterdir()) == [".agents", ".heimdall"]
    assert (scratch / "CLAUDE_CONFIG_DIR/.claude.json").exists()
    assert (scratch / "GEMINI_CLI_HOME/.gemini/settings.json").exists()


@pytest.mark.parametrize("state", [None, "#!/no/python\n", "#!/bin/sh\necho Traceback >&2; exit 2\n"])
@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_an_installed_hook_is_silent_and_succeeds_without_heimdall(state, shell, scratch, home):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    if state:
        put(scratch / "it's gone" / "heimdall-hook", state, 0o755)
    install(GEMINI, folder=f"{scratch}/it's gone")
    command = json.loads((home / ".gemini/settings.json").read_text())["hooks"]["BeforeTool"][0]["hooks"][0]["command"]
    done = subprocess.run([shell, "-c", command], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_installing_from_another_place_moves_the_entries(scratch):
    before = tree(scratch)
    install(*HOSTS.values(), folder="/old", with_shells=shells.SHELLS)
    install(*HOSTS.values(), with_shells=shells.SHELLS)
    assert not any(b"/old" in (content or b"") for _, content in tree(scratch).values())
    uninstall()
    assert tree(scratch) == before


def test_a_linked_file_stays_linked_with_its_mode_and_a_private_backup(scratch, home):
    real = put(scratch / "dotfiles" / "agents.json", '{"a": 1}', 0o664)
    for name in (".qwen", ".gemini"):
        (home / name).mkdir()
        (home / name / "settings.json").symlink_to(real)
    install(QWEN, GEMINI)
    assert (home / ".qwen/settings.json").is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o664
    backup = home / ".qwen/settings.json.heimdall.bak"
    assert (backup.read_text(), stat.S_IMODE(backup.stat().st_mode)) == ('{"a": 1}', 0o600)
    uninstall(QWEN)
    assert "--host gemini" in real.read_text() and "--host qwen" not in real.read_text()


def test_a_skill_is_neither_made_nor_removed_through_a_link_to_the_file(scratch, home):
    planted = home / ".claude/skills/system-health/SKILL.md"
    planted.parent.mkdir(parents=True)
    planted.symlink_to(home / ".bash_profile")
    install(CLAUDE)
    skill = home / ".claude/skills/memory-notes/SKILL.md"
    skill.symlink_to(skill.rename(scratch / "adopted.md"))
    uninstall()
    assert not (home / ".bash_profile").exists() and skill.exists()


def test_a_backup_that_became_the_settings_file_is_kept(home):
    settings = put(home / ".claude/settings.json", '{"a": 1}')
    install(CLAUDE)
    settings.symlink_to(settings.rename(f"{settings}.heimdall.bak"))
    uninstall()
    assert settings.read_text() == '{"a": 1}'


def test_an_earlier_backup_is_never_overwritten(home):
    for text in ('{"a": 1}', '{"a": 2}'):
        put(home / ".claude/settings.json", text)
        install(CLAUDE)
    assert sorted(path.read_text() for path in (home / ".claude").glob("*.bak")) == ['{"a": 1}', '{"a": 2}']


def test_files_that_are_the_users_or_that_they_edited_are_left_alone(home):
    own = put(home / ".claude/skills/system-health/SKILL.md", "my own skill")
    server = put(home / ".claude.json", '{"mcpServers": {"heimdall-memory": {"command": "mine"}}}')
    assert len(install(CLAUDE, with_shells=["bash"]).notes) == 2
    edited, converted = (home / f".claude/skills/{name}/SKILL.md" for name in ("memory-notes", "always-on-memory"))
    edited.write_text(edited.read_text() + "My rule.\n")
    converted.write_bytes(b"\xef\xbb\xbf" + converted.read_bytes().replace(b"\n", b"\r\n"))
    extra = put(converted.with_name("mine.md"), "mine")
    rc = put(home / ".bashrc", (home / ".bashrc").read_text().replace("--quiet", "--json"))
    kept = {path: path.read_bytes() for path in (own, server, edited, extra, rc)}
    assert install_plan(CLAUDE, with_shells=["bash"]).changes() == []
    uninstall()
    assert {path: path.read_bytes() for path in kept} == kept and not converted.exists()


def test_lines_added_after_ours_survive(home):
    rc, config = put(home / ".bashrc", "first"), put(home / ".codex/config.toml", 'model = "m"\n')
    install(CODEX, with_shells=["bash"])
    put(rc, rc.read_text() + "second\n")
    put(config, config.read_text() + '\n[hooks.state]\ntrusted = "yes"\n')
    uninstall()
    assert rc.read_text().split() == ["first", "second"]
    assert config.read_text() == 'model = "m"\n\n[hooks.state]\ntrusted = "yes"\n'


@pytest.mark.parametrize(
    ("name", "content", "mode", "reason"),
    [
        (".claude/settings.json", '{"a": 1}\n// note', 0o644, "comment on line 2"),
        (".claude/settings.json", "{}".encode("utf-16"), 0o644, "not UTF-8"),
        (".claude/settings.json", "{}", 0o444, "read-only"),
        (".claude/settings.json/inside", "", 0o644, "cannot be read"),
        (".codex/config.toml", "model = ", 0o644, "not valid TOML"),
        (".codex/config.toml", 'mcp_servers = { other = { command = "x" } }', 0o644, "table by table"),
    ],
)
def test_a_refused_file_is_untouched_and_the_rest_is_installed(name, content, mode, reason, home):
    path = put(home / name, content, mode)
    before = path.read_bytes()
    [refusal] = install(CLAUDE, CODEX).refusals
    assert reason in refusal.reason and str(path).startswith(refusal.path) and path.read_bytes() == before
    assert (tomllib.loads if name.endswith("toml") else json.loads)(refusal.snippet)
    assert (home / ".codex/hooks.json").exists()


def test_a_file_that_changes_while_the_user_reads_the_diff_is_not_overwritten(home):
    settings = put(home / ".claude/settings.json", "{}")
    plan = install_plan(CLAUDE)
    put(settings, '{"new": 1}')
    assert [outcome.draft.path for outcome in apply_install(plan) if outcome.failure] == [str(settings)]
    assert settings.read_text() == '{"new": 1}'


def test_a_full_disk_loses_nothing(home):
    (home / ".claude").mkdir()
    mount("tmpfs", str(home / ".claude"), "tmpfs", options="size=4k")
    settings = put(home / ".claude/settings.json", '{"a": 1}')
    failures = {outcome.draft.path: outcome.failure for outcome in apply_install(install_plan(CLAUDE))}
    assert "No space left" in failures[str(settings)]
    assert [path.read_text() for path in (home / ".claude").rglob("*") if path.is_file()] == ['{"a": 1}']


def test_uninstall_works_without_the_receipt(home):
    settings = put(home / ".claude/settings.json", '{"a": 1}')
    install(CLAUDE)
    put(home / ".heimdall/setup.json", "[damaged")
    uninstall()
    assert settings.read_text() == '{"a": 1}' and not list(home.rglob("*.md"))
    put(home / ".heimdall/setup.json", '{"version": 2}')
    with pytest.raises(HeimdallError, match="newer"):
        Plan()


def test_an_install_of_the_first_format_is_still_undone(home):
    for name, text in json.loads((CHECKOUT / "test/compat/setup-v1.json").read_text()).items():
        put(home / name, text.replace("/home/dev", str(home)))
    uninstall()
    left = {str(path.relative_to(home)): path.read_text() for path in home.rglob("*") if path.is_file()}
    assert left == {".claude/settings.json": '{"hooks": { }}', ".bashrc": "alias l=ls"}


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("name", "old_timeout", "timeout", "wait"),
    [
        ("claude", 10, 120, 110),
        ("claude", 30, 30, 20),
        ("codex", 5, 5, 3),
        ("qwen", 10000, 60000, 50),
        ("qwen", 300, 300, 50),
        ("gemini", 10000, 120000, 110),
    ],
)
def test_hooks_of_an_earlier_release_are_pointed_out_and_upgraded(name, old_timeout, timeout, wait):
    host, path = HOSTS[name], Path(Layout(HOSTS[name]).hooks_file)

    def pre_tool_hook(document):
        return document["hooks"][host.hooks.events[PRE_TOOL]][0]["hooks"][0]

    assert run("heimdall-setup", "install", "--host", name, "--yes").returncode == 0
    document = json.loads(path.read_text())
    hook = pre_tool_hook(document)
    hook.update(command=re.sub(r" --wait \d+", "", hook["command"]), timeout=old_timeout)
    path.write_text(json.dumps(document))
    if old_timeout == 10:
        done = run("heimdall-setup", "doctor", "--host", name)
        assert done.returncode == 0 and "upgrade them with `heimdall-setup install`" in done.stdout
    run("heimdall-setup", "install", "--host", name, "--yes")
    hook = pre_tool_hook(json.loads(path.read_text()))
    assert hook["timeout"] == timeout and f" --wait {wait} " in hook["command"]
    if old_timeout == 10:
        path.write_text(path.read_text().replace('"timeout": 120', '"timeout": 20'))
        assert "past its timeout" in run("heimdall-setup", "doctor", "--host", name).stdout
    run("heimdall-setup", "uninstall", "--yes")
    assert not path.exists() or "heimdall" not in path.read_text()
