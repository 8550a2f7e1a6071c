"""The status line, the allow rules, where skills go, and what `doctor` notices."""

import json
import re
import shlex
import tomllib
from itertools import permutations

import pytest

from heimdall.cli.memory.hot_spec import VERBS
from heimdall.hosts.setup import doctor, planners
from heimdall.hosts.setup.files import allow_rules, stamps
from heimdall.hosts.setup.layout import Layout
from heimdall.known.hosts import HOSTS
from support import CHECKOUT
from support.commands import run, run_argv, script
from support.terminal import Terminal

pytestmark = pytest.mark.isolated

EVERY_HOST = [f"--host={name}" for name in HOSTS]
OWN_RULE = f"Bash({script('heimdall-gate')} status *)"
OWN = (
    '{\n\t"statusLine": {"type": "command", "command": "mine"},\n\t"permissions": {"allow": ["Bash(ls *)"]}\n}'.replace(
        "Bash(ls *)", OWN_RULE
    )
)


def setup(*words):
    done = run("heimdall-setup", *words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def settings(home, name=".claude/settings.json"):
    return json.loads((home / name).read_text())


def test_they_are_added_only_on_request_and_go_again(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(OWN)
    said = setup("install", "--yes", *EVERY_HOST)
    assert "--status-line" in said and "--allow-rules" in said and "import --transcripts" in said
    assert list(settings(home, ".qwen/settings.json")) == ["hooks"]
    setup("install", "--yes", "--status-line", "--allow-rules", "--mcp", *EVERY_HOST)
    assert settings(home)["statusLine"]["command"] == "mine"
    for line in (settings(home, ".qwen/settings.json")["ui"], settings(home, ".copilot/settings.json")):
        assert run_argv(["/bin/sh", "-c", line["statusLine"]["command"]], env={"PATH": "/bin"}).stdout.startswith("RAM")
    assert f"Bash({script('heimdall-memory')} recall *)" in settings(home)["permissions"]["allow"]
    assert len(tomllib.loads((home / ".gemini/policies/heimdall.toml").read_text())["rule"]) == len(
        allow_rules.READ_ONLY
    )
    assert "Nothing to change." in setup("install", "--yes", "--status-line", "--allow-rules", *EVERY_HOST)
    setup("uninstall", "--yes")
    assert (home / ".claude/settings.json").read_text() == OWN
    assert [path.name for path in home.rglob("*") if path.is_file()] == ["settings.json"]


def test_they_go_even_when_tuned_or_with_the_receipt_lost(home):
    setup("install", "--yes", "--status-line", "--allow-rules", "--host=claude")
    changed = settings(home)
    changed["statusLine"]["padding"] = 0
    changed["permissions"]["allow"].append("Bash(ls *)")
    (home / ".claude/settings.json").write_text(json.dumps(changed))
    (home / ".heimdall/setup.json").unlink()
    setup("uninstall", "--yes")
    assert settings(home) == {"permissions": {"allow": ["Bash(ls *)"]}}


@pytest.mark.parametrize(
    ("host", "name", "text", "is_off"),
    [
        ("codex", "config.toml", "\ufeff[features]\r\nhooks = false", True),
        ("codex", "config.toml", "features.codex_hooks = false", True),
        ("codex", "config.toml", "features = {hooks = true, codex_hooks = false}", False),
        ("codex", "config.toml", "[features", False),
        ("copilot", "settings.json", '// mine\n{"disableAllHooks": true}', True),
        ("claude", "settings.local.json", '{"disableAllHooks": false}', False),
    ],
)
def test_a_switch_in_another_of_the_hosts_files_is_noticed(host, name, text, is_off, home, monkeypatch):
    monkeypatch.setattr(doctor, "rehearse", lambda *_: [])
    (home / f".{host}").mkdir()
    (home / f".{host}" / name).write_text(text)
    assert ("runs no hooks" in setup("install", "--yes", "--host", host)) == is_off
    assert any("no hook runs" in text for text in doctor.check_host(Layout(HOSTS[host])).problems) == is_off


@pytest.mark.parametrize(
    "before",
    [
        '{\n  // mine\n  "theme": "dark"\n}\n',
        '{\r\n  "a": ",}", // mine\r\n  "mcp": {\r\n    "x": [1,], /* , */\r\n  },\r\n}',
        '{"theme": "dark",}',
    ],
)
def test_opencode_gets_no_second_settings_file(before, home):
    (folder := home / ".config/opencode").mkdir(parents=True)
    (own := folder / "opencode.jsonc").write_bytes(before.encode())
    setup("install", "--yes", "--mcp", "--host=opencode")
    assert "heimdall-memory" in own.read_text() and not (folder / "opencode.json").exists()
    assert doctor._mcp_problem(Layout(HOSTS["opencode"])) is None
    setup("uninstall", "--yes")
    assert own.read_bytes() == before.encode()


def test_a_terminal_is_asked(home):
    terminal = Terminal("heimdall-setup", "install", "--host", "claude")
    for question, answer in (("Change ", "y"), ("unasked? ", "n"), ("status line? ", "y"), ("commands unasked? ", "n")):
        terminal.read(until=question)
        terminal.type(f"{answer}\n")
    terminal.read()
    assert list(settings(home)) == ["hooks", "statusLine"]


def test_no_rule_reaches_a_command_that_acts(home):
    setup("install", "--yes", "--allow-rules", "--host=claude", "--host=qwen")
    for rule in settings(home)["permissions"]["allow"]:
        program, *words = shlex.split(re.fullmatch(r"Bash\((.*)\)", rule)[1])
        assert not {"run", "--apply", "--auto", "fix", "--watch"} & set(words) and words[:1] != ["*"]
        if words[-1:] == ["*"] and program.endswith("memory"):
            assert re.search(r"\.(searching|showing|why):", VERBS[(words[0],)][2][-1][-1])
        elif words[-1:] == ["*"]:
            assert run_argv([program, words[0], "run", "--apply", "--", "true"]).returncode == 2
    # It takes any rule for a prefix.
    assert all(rule.endswith(" *)") for rule in settings(home, ".qwen/settings.json")["permissions"]["allow"])


@pytest.mark.parametrize(("first", "second"), list(permutations(("gemini", "codex"))))
def test_gemini_finds_each_skill_once(first, second, home):
    def copies():
        return len(list(home.rglob("system-health/SKILL.md")))

    for host in (first, second):
        setup("install", "--yes", "--host", host)
        assert copies() == 1
    setup("uninstall", "--yes", "--host", first)
    assert copies() == 1
    setup("uninstall", "--yes", "--host", second)
    assert [path.name for path in home.iterdir()] == [".heimdall"]


def test_doctor_notices_a_sandbox_without_hooks_and_an_older_plugin(home, monkeypatch):
    monkeypatch.setattr(doctor, "rehearse", lambda *_: [])
    setup("install", "--yes", "--host=qwen", "--host=opencode")
    qwen, opencode = Layout(HOSTS["qwen"]), Layout(HOSTS["opencode"])
    assert doctor.check_host(qwen).works and doctor.check_host(opencode).notes == []
    changed = settings(home, ".qwen/settings.json") | {"tools": {"executionSandbox": {"backend": "bwrap"}}}
    del changed["hooks"]["PostToolUseFailure"]
    (home / ".qwen/settings.json").write_text(json.dumps(changed))
    checkup = doctor.check_host(qwen)
    assert "tools.executionSandbox" in checkup.problems[0] and "earlier release" in checkup.notes[0]
    plugin = home / ".config/opencode/plugins/heimdall.js"
    plugin.write_text(stamps.stamped("// older\n" + stamps.STAMP.sub("", plugin.read_text()), comment="//"))
    assert "earlier release" in doctor.check_host(opencode).notes[0]


def test_a_github_folder_is_no_sign_of_copilot(scratch):
    (scratch / "work/.github").mkdir()
    (scratch / "work/.opencode").mkdir()
    assert "Hosts: OpenCode\n" in setup("install", "--project", "--dry-run")


def test_setup_asks_for_the_sdk_that_the_package_needs(monkeypatch):
    extra = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["mcp"]
    monkeypatch.setattr(planners.importlib.util, "find_spec", lambda name: None)
    assert shlex.split(planners.missing_sdk_step())[-1] in extra
