import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.hosts.setup.files.hook_entries import add_hooks, find_entries, remove_hooks
from heimdall.hosts.setup.files.json_text import JsonText
from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.hosts.setup.plan import CannotEdit, Draft
from heimdall.known.hosts import GEMINI

PROGRAM = "/opt/it's here/é/heimdall-hook"
THEIRS = '{"hooks": [{"type": "command", "command": "notify // me"}]}'


def edited(draft, change):
    file = SettingsFile(draft, comments_allowed=True)
    change(file)
    file.save()
    return draft.text


def install(draft):
    return edited(draft, lambda file: add_hooks(file, PROGRAM, GEMINI))


def uninstall(draft):
    return edited(draft, lambda file: remove_hooks(file, GEMINI))


def is_subsequence(short, long):
    rest = iter(long)
    return all(char in rest for char in short)


def assert_round_trip(text):
    draft = Draft("settings.json", text, text, {})
    installed = install(draft)
    assert len(find_entries(JsonText(installed, True), GEMINI)) == 6
    assert is_subsequence("".join(text.split()).removeprefix("\ufeff"), installed)
    assert install(draft) == installed
    assert uninstall(draft) == text
    assert draft.memos == {}
    return installed


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff \n",
        "{}",
        "{ }\n",
        "{\n}\n",
        '{"a":1}',
        '\ufeff{\r\n\t"a": 1.50,\r\n\t"b": "\\u00e9 é \udce9", "c": 1e400\r\n}\r\n',
        '{"a": 1, "a": 2, "b": {"hooks": 1, "hooks": 2}}',
        '// top\n{\n  "a": 1 // why\n  /* "b": 2, } */\n}\n// end',
        '{"a": 1 /* x */}',
        '{"a": 1 // x\n}',
        "{ // nothing yet\n}",
        "{/* nothing yet */}",
        '{"url": "https://x/*y*/", "q": "\\"//"}',
        '{"hooks": {}}',
        '{"hook\\u0073": {"SessionStart": [ ], "Other": []}}',
        '{"hooks": {"SessionStart": [\n  // later\n]}}',
        f'{{\n  "hooks": {{\n    "BeforeTool": [{THEIRS}, 7, {{"hooks": null}}]\n  }},\n  "z": []\n}}\n',
    ],
    ids=ascii,
)
def test_nothing_of_the_users_is_touched_and_uninstall_restores_every_byte(text):
    installed = assert_round_trip(text)
    if "\r\n" in text:
        assert installed.count("\n") == installed.count("\r\n") and '\r\n\t"hooks": {\r\n\t\t"' in installed


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*é{]\n', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab/", max_size=2), inner, max_size=2),
    max_leaves=4,
)
EVENTS = st.dictionaries(st.sampled_from(["SessionStart", "BeforeTool", "Other"]), st.lists(VALUES, max_size=2))
SETTINGS = st.fixed_dictionaries({}, optional={"a": VALUES, "hooks": EVENTS, "z": VALUES})


@given(SETTINGS, st.lists(st.sampled_from(["", " ", "\n", "\r\n\t", '// "c,\n', "/* ] */"]), min_size=1, max_size=7))
def test_any_layout_survives(value, gaps):
    tokens = json.JSONEncoder(ensure_ascii=False).iterencode(value)
    assert_round_trip("".join(token + gaps[index % len(gaps)] for index, token in enumerate(tokens)))


@given(SETTINGS, st.sampled_from([",", " ,\n", ', // "c,]\n']))
def test_commas_before_closing_brackets_survive(value, comma):
    text = re.sub(r"(?=\n *[\]}])", comma, json.dumps(value, indent=2))
    document = JsonText(text, comments_allowed=True, last_commas_allowed=True)
    assert document.value == value
    document.add((), [1], "new key")
    assert document.value == value | {"new key": [1]}
    document.remove(("new key",))
    assert document.text == text or not value


def test_what_the_user_did_after_install_stays():
    draft = Draft("settings.json", None, None, {})
    document = json.loads(install(draft))
    document["hooks"]["BeforeTool"][0]["hooks"].append({"command": "mine"})
    document["hooks"]["SessionEnd"].append(json.loads(THEIRS))
    document["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] = 1
    document["theme"] = "dark"
    draft.text = json.dumps(document, indent=4)
    assert json.loads(install(draft)) == document
    matcher = document["hooks"]["BeforeTool"][0]["matcher"]
    left = {"BeforeTool": [{"matcher": matcher, "hooks": [{"command": "mine"}]}], "SessionEnd": [json.loads(THEIRS)]}
    assert uninstall(draft) == json.dumps({"hooks": left, "theme": "dark"}, indent=4)


@pytest.mark.parametrize(
    "command",
    ["heimdall-hook --host gemini", "X=1 /bin/heimdall-hook --host gemini 2>/dev/null || true", "echo heimdall-hook"],
)
def test_a_hook_that_the_user_worded_is_theirs(command):
    assert_round_trip(json.dumps({"hooks": {"SessionStart": [{"hooks": [{"command": command}]}]}}))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n"a": 1,\n}', "line"),
        ('{"a": NaN}', "NaN"),
        ('{"a": 1} /* open', "not valid JSON"),
        ('{"a": "' + '\\"/*' * 100_000, "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "does not hold a JSON object"),
        ('{"hooks": []}', "no object at hooks"),
        ('{"hooks": null}', "no object at hooks"),
        ('{"hooks": {"SessionEnd": {}}}', "no list at hooks.SessionEnd"),
        ('{"hooks": {"A": []}, "hooks": {}}', '"hooks" more than once'),
        ('{"hooks": {"SessionEnd": [], "SessionEnd": []}}', '"SessionEnd" more than once'),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_cause(text, reason):
    draft = Draft("settings.json", text, text, {})
    with pytest.raises(CannotEdit, match=reason):
        install(draft)
    assert draft.text == text


def test_a_removal_that_would_comment_a_setting_out_is_refused():
    with pytest.raises(CannotEdit, match="would damage"):
        JsonText('{"a": 1, // why\n"ours": 2, "b": 3\n}', comments_allowed=True).remove(("ours",))
