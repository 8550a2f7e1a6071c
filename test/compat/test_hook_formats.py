"""The frozen files of the hook and of setup still do their job."""

import json
import os
import shutil
from hashlib import sha256

import pytest

from heimdall.hosts.hook.lessons.harvest import learn_from_all
from heimdall.hosts.hook.memory import outbox
from support.commands import run, script
from support.garbage import write
from support.hooks import Agent, await_detached
from support.memory import COMPAT, memory_json
from support.wired import SETTINGS, WiredAgent


def thaw(name, scratch):
    """Into the hook's folder, with the scratch project in place of the frozen one."""
    agent = Agent("claude", scratch)
    folder = shutil.copytree(COMPAT / name, agent.home / ".heimdall/hook", dirs_exist_ok=True)
    for path in folder.rglob("*.json*"):
        path.write_text(path.read_text().replace("/home/dev/my_app", str(agent.project)))
    return agent


@pytest.mark.isolated
def test_version_2_state_and_outbox_are_stored(scratch):
    agent = thaw("hook-v2", scratch)
    agent.stop(session_id="frozen", prompt_id="3")
    await_detached()
    stored = [("first prompt", "first reply"), ("second prompt", ""), ("third prompt", "All done.")]
    assert agent.exchanges() == stored and not outbox.waiting()


@pytest.mark.isolated
def test_a_version_1_prompt_whose_host_has_gone_is_stored_by_the_next_session(scratch):
    agent = thaw("hook-v1", scratch)
    state = agent.home / ".heimdall/hook/sessions/claude-frozen.json"
    os.utime(state, (state.stat().st_mtime - 7200,) * 2)
    agent.start("next")
    assert agent.exchanges() == [("first prompt", "first reply"), ("second prompt", "")]


def test_version_1_calls_give_a_lesson_unless_they_have_been_read(scratch):
    agent = thaw("trails-v1", scratch)
    learn_from_all(str(agent.store), 1)
    [(lesson,)] = agent.rows("SELECT insight_text FROM insights")
    assert lesson.endswith("> pip install pyyaml")


def test_version_1_additions_are_shown(scratch):
    thaw("trails-v1", scratch)
    [told] = memory_json("why")["sessions"]
    assert [(added["event"], added["why"]) for added in told["added"]][-1] == ("SessionStart", "the brief")


@pytest.mark.isolated
def test_version_1_edits_are_handed_over(scratch):
    thaw("hook-v2", scratch)
    assert "src/billing.py" in thaw("trails-v1", scratch).start("next")


@pytest.mark.isolated
def test_a_first_release_install_works_and_is_upgraded_and_undone(home, scratch):
    frozen = json.loads((COMPAT / "setup-four-hosts-v1.json").read_text())
    receipt = frozen["installed"].pop(".heimdall/setup.json").replace("/home/dev", str(home))
    for name, text in frozen["installed"].items():
        moved = text.replace("/opt/heimdall/bin/heimdall-hook", script("heimdall-hook"))
        write(home / name, moved)
        receipt = receipt.replace(*(sha256(version.encode()).hexdigest() for version in (text, moved)))
    write(home / ".heimdall/setup.json", receipt)
    for name in SETTINGS:
        agent = WiredAgent(name, scratch)
        agent.turn(f"from {name}", "Done.")
        agent.session.close()
    assert agent.exchanges() == [(f"from {name}", "Done.") for name in SETTINGS]
    assert "upgrade them with" in run("heimdall-setup", "doctor", "--host=gemini").stdout
    assert not run("heimdall-setup", "install", "--yes", *(f"--host={name}" for name in SETTINGS)).returncode
    for path in SETTINGS.values():
        assert (home / path).read_text().count("--wait") == 1
    assert not run("heimdall-setup", "uninstall", "--yes").returncode
    files = (path for top in home.glob(".*") if top.name != ".heimdall" for path in top.rglob("*") if path.is_file())
    assert {str(path.relative_to(home)): path.read_bytes().decode() for path in files} == frozen["before"]
