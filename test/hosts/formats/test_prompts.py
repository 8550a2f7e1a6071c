import html

import pytest

from heimdall.hosts.formats.events import Event, guess_host
from heimdall.hosts.formats.markup import without_added_context, wrap_status
from heimdall.hosts.formats.prompts import asks_about_ram, typed_prompt
from heimdall.known.hosts import HOSTS
from heimdall.memory.recalled import wrap_recalled
from support import payloads


@pytest.mark.parametrize(
    ("prompt", "asks"),
    [
        ("Memory check, please", True),
        ("is it safe to scale?", True),
        ("how is the RAM  pressure", True),
        ("spawn 5 agents", True),
        ("Spawn twelve more sub-agents", True),
        ("use parallel agents", True),
        ("start a swarm.", True),
        ("run three sub-agents in parallel", True),
        ("@meta-memory-guardian go", True),
        ("x " * 100_000 + "memory check", True),
        ("fix the memory checker", False),
        ("the diagram pressure is off", False),
        ("it is lukewarm, not swarmy", False),
        ("list the user agents", False),
        ("メモリ", False),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_cues(prompt, asks):
    assert asks_about_ram(prompt) is asks


@pytest.mark.parametrize(("host", "name"), payloads.recorded("UserPromptSubmit*") + payloads.recorded("BeforeAgent"))
def test_only_what_the_user_typed_is_a_prompt(host, name):
    typed = "also check the logs" if "mid-turn" in name else "" if "-" in name else "tidy the notes"
    assert typed_prompt(Event(HOSTS[host], payloads.load(host, name))) == typed


@pytest.mark.parametrize(("host", "name"), payloads.recorded())
def test_the_host_shows_in_its_payload(host, name):
    assert guess_host(payloads.load(host, name)).name == host


ADDED = wrap_status("RAM is RED") + "\n" + wrap_recalled("- an old lesson")


@pytest.mark.parametrize(
    "carried", [ADDED, html.escape(ADDED), f"<hook_context>{html.escape(ADDED)} and another hook's</hook_context>"]
)
def test_added_context_is_removed_however_a_host_carried_it(carried):
    assert without_added_context(f"{carried}\n\nfix it") == "fix it"


def test_a_mention_of_a_marker_stays():
    text = " what are <hook_context> and <heimdall-status> for? "
    assert without_added_context(text) == text
