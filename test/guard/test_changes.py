"""A write is denied only for a fault that it adds, and the advice leads to a write that passes."""

import difflib
import json
import re

import pytest

from heimdall.guard.denial import MAX_REASON_CHARS
from heimdall.guard.findings import audit
from heimdall.guard.roots import Root
from support.commands import run
from support.memory_roots import call, denial_reason, note, put, suggested_frontmatter, suggested_pointers, write

TOOLS = ["Write", "write_file", "Edit", "edit", "replace", "MultiEdit", "apply_patch"]


def changing(tool, path, new):
    """A call of `tool` that turns the file into `new`."""
    old = path.read_bytes().decode()
    if tool in ("Write", "write_file"):
        return call(tool, file_path=path, content=new)
    if tool == "apply_patch":
        diff = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=999))[3:]
        return call(tool, command="\n".join(["*** Begin Patch", f"*** Update File: {path}", *diff, "*** End Patch"]))
    edit = {"old_string": old.removeprefix("\ufeff"), "new_string": new.removeprefix("\ufeff")}
    return call(tool, file_path=path, **({"edits": [edit]} if tool == "MultiEdit" else edit))


@pytest.fixture(params=TOOLS)
def change(request):
    """The reason why each tool in turn may not turn `old` into `new`."""
    return lambda path, old, new: denial_reason(changing(request.param, put(path, old), new))


def entries(root, count, summary="about it"):
    for number in range(count):
        put(root / f"n{number}.md", note(f"Note {number}"))
    return [f"- [Note {number}](n{number}.md) — {summary}\n" for number in range(count)]


def joined(*parts):
    return "".join("".join(part) for part in parts)


def patch(root, *lines):
    return denial_reason(call("apply_patch", root, command="\n".join(["*** Begin Patch", *lines, "*** End Patch"])))


@pytest.mark.parametrize(("bom", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_old_faults_of_an_index_do_not_block_it(root, change, bom, ending):
    lines = entries(root, 33)
    old = joined(bom, "# Index\n", lines[:2], "- [Gone](gone.md)\n- [Again](n0.md)\n")

    def to(new):
        return change(root / "MEMORY.md", old.replace("\n", ending), new.replace("\n", ending))

    assert to(old.replace("about", "abuot")) is None
    assert to(old + lines[2]) is None
    assert to(old.replace("[Note 1](n1.md)", "[[n1]]")) is None
    assert suggested_pointers(to(old.replace(lines[1], lines[2]))) == "- [Note 1](n1.md) — Indent with tabs\n"


def test_a_wikilink_may_not_be_dropped(root, change):
    entries(root, 2)
    assert "(n1.md)" in change(root / "MEMORY.md", "- [[n0]]\n- [[n1]]\n", "- [[n0]]\n")


def test_a_new_index_must_be_complete(root):
    lines = entries(root, 2)
    index = root / "MEMORY.md"
    assert "(n1.md)" in write(index, lines[0])
    assert "(n1.md)" in denial_reason(call("Edit", file_path=index, old_string="", new_string=lines[0]))
    assert "(n1.md)" in patch(root, "*** Add File: MEMORY.md", "+- [[n0]]")


def test_a_new_index_must_be_complete_if_it_fits_without_summaries(claude):
    for number in range(190):
        put(claude / f"n{number}.md", note(description="words " * 30))
    assert write(claude / "MEMORY.md", suggested_pointers(write(claude / "MEMORY.md", ""))) is None


def test_a_moved_note_takes_its_old_faults_along(root):
    lines = entries(root, 2)
    put(root / "old.md", "No frontmatter\n")
    put(root / "MEMORY.md", joined(lines))
    index = ["*** Update File: MEMORY.md", "@@", "+Prose"]
    assert patch(root, "*** Update File: old.md", "*** Move to: new.md", *index) is None
    assert "(new.md)" in patch(root, "*** Update File: n0.md", "*** Move to: new.md", *index)


NESTED = "---\nname: a\ndescription: b\nmetadata:\n  type: {}\n---\n"


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("Body.\n", "Other words.\n", None),
        ("Body.\n", "---\nname: a\n---\nBody.\n", None),
        (note(kind="idea"), note(kind="idea", body="More.\n"), None),
        (note("", kind="idea"), note(kind="idea"), None),
        ("\ufeff" + note(), "\ufeff" + note(body="More.\n"), None),
        ("\ufeffA\nBody.\n", "\ufeff" + note(), None),
        (note(kind='"idea"'), note(kind='"user"'), None),
        (NESTED.format("idea"), NESTED.format("user"), None),
        ("---\nname: a\ntype: idea\n", "---\nname: a\ntype: idea\n---\n", None),
        (note(kind="idea"), note(kind="plan"), '"plan"'),
        (note(kind="idea"), note(kind='"user"'), "quoted"),
        (note(kind="idea"), note("", kind="idea"), "no name"),
        (note(kind="idea"), "Body.\n", "no frontmatter"),
        ("Body.\n", note(kind="idea"), '"idea"'),
    ],
)
def test_a_note_answers_for_the_faults_that_are_added(qwen, change, old, new, fault):
    reason = change(qwen / "a.md", old, new)
    if fault:
        assert fault in reason and reason.count("\n* ") == 1
        assert change(qwen / "a.md", old, suggested_frontmatter(reason)) is None
    else:
        assert reason is None


def test_the_line_limit(root, change):
    *lines, new = entries(root, 201)
    index = root / "MEMORY.md"
    assert change(index, joined(lines[:199]), joined(lines)) is None
    assert "n200.md would not be loaded" in change(index, joined(lines), joined(lines, new))
    assert "n199.md would not be loaded" in change(index, joined(lines), joined(new, lines))
    assert "soon.md would not be loaded" in change(index, joined(lines), joined(lines, "- [Soon](soon.md)\n"))
    assert "201 lines" in change(index, joined(lines), joined(lines, "Prose\n"))


def test_the_character_limit(root, change):
    first, last = entries(root, 2)
    index = root / "MEMORY.md"
    old = first + "語" * (25_000 - len(first + last)) + "\n"
    assert change(index, old, old + last) is None
    assert "n1.md would not be loaded" in change(index, old + last, "x" + old + last)


@pytest.mark.parametrize("tool", ["Write", "Edit"])
def test_crlf_counts_as_two_characters(claude, tool):
    first, last = entries(claude, 2)
    old = joined(first, ["x" * 248 + "\n"] * 99, "x" * 200, "\n").replace("\n", "\r\n")
    assert "n1.md" in denial_reason(changing(tool, put(claude / "MEMORY.md", old), old + last))


def test_an_index_that_was_too_long_already(claude, change):
    *lines, new = entries(claude, 211)
    index, head, gone = claude / "MEMORY.md", "# Index\n\nProse\n", "- [Gone](gone.md)\n"
    old = joined(head, lines, gone)
    assert change(index, old, joined(lines, gone)) is None
    assert change(index, old, old.replace("about it", "about that")) is None
    assert change(index, old, old.replace(gone, new)) is None
    assert "n210.md would not be loaded" in change(index, old, old + new)
    doubled = joined("- [[n209]]\n", lines)
    assert "n209.md would not be loaded" in change(index, doubled, joined(lines))
    assert "n196.md would not be loaded" in change(index, old, "More\n" + old)


def test_checks_faults_can_be_mended_one_at_a_time(root, change):
    lines = entries(root, 3)
    steps = {"dead-pointer": "- [Gone](gone.md)\n", "doubled-pointer": "- [Again](n0.md)\n"}
    index = put(root / "MEMORY.md", text := joined(lines[0], steps.values()))
    findings = audit(Root(str(root), "claude")).findings
    assert [finding.code for finding in findings] == [*steps, "unindexed", "unindexed"]
    for finding in findings:
        new = text.replace(steps[finding.code], "") if finding.code in steps else text + f"- [N]({finding.path})\n"
        assert change(index, text, new) is None
        put(index, text := new)
    assert audit(Root(str(root), "claude")).findings == []


def followed(reason, text):
    """The index after the denial's steps, taken in order and no further than they ask."""
    lines = (text + suggested_pointers(reason)).splitlines()
    if asked := re.search(r"at least (?:(\d+) lines?)?(?: and )?(?:(\d+) characters?)? shorter", reason):
        count, chars = (int(number or 0) for number in asked.groups())
        lines[: count + 1] = [" ".join(lines[: count + 1])]
        return "\n".join(lines).replace("~", "", chars) + "\n"
    return joined(line + "\n" for line in lines)


@pytest.mark.parametrize(
    ("count", "summary", "old", "new"),
    [
        (20, "x", slice(20), slice(6)),
        (201, "x", slice(200), slice(201)),
        (201, "x", slice(200), slice(1, 201)),
        (231, "x", slice(230), slice(231)),
        (230, "x", slice(230), slice(14, 230)),
        (100, "~" * 230, slice(97), slice(100)),
        (100, "~" * 230, slice(97), slice(3, 100)),
        (210, "~" * 110, slice(205), slice(210)),
        (210, "x", None, slice(210)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_denials_steps_lead_to_a_write_that_passes(claude, count, summary, old, new):
    lines = entries(claude, count, summary)
    if old:
        put(claude / "MEMORY.md", joined(lines[old]))
    reason = write(claude / "MEMORY.md", joined(lines[new]))
    assert len(reason) <= MAX_REASON_CHARS and "heimdall-guard fix" not in reason
    assert write(claude / "MEMORY.md", followed(reason, joined(lines[new]))) is None


def test_a_list_that_is_cut_goes_on_in_the_next_denial(claude):
    names = [f"{'long-name-' * 6}{number}" for number in range(150)]
    for name in names:
        put(claude / f"{name}.md", note())
    index = put(claude / "MEMORY.md", joined(f"- [[{name}]]\n" for name in names))
    text = suggested_pointers(write(index, ""))
    assert write(index, text + suggested_pointers(write(index, text))) is None


@pytest.mark.isolated
def test_the_command_that_a_denial_names_makes_the_index(claude):
    entries(claude, 14)
    index = claude / "MEMORY.md"
    command = re.search("`heimdall-guard (.*?)`", write(index, "# Index\n"))[1]
    assert run("heimdall-guard", *command.split()).returncode == 0
    assert write(index, "# Index\n" + index.read_text()) is None


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("command", "tool", "event"),
    [
        (["heimdall-guard"], "Edit", "PreToolUse"),
        (["memory_guard.py"], "edit", "PreToolUse"),
        (["heimdall-hook", "--host", "claude"], "Write", "PreToolUse"),
        (["heimdall-hook", "--host", "qwen"], "edit", "PreToolUse"),
        (["heimdall-hook", "--host", "gemini"], "replace", "BeforeTool"),
        (["heimdall-hook", "--host", "codex"], "apply_patch", "PreToolUse"),
    ],
)
def test_every_hook_tells_by_a_denial_and_passes_in_silence(tmp_path, claude, command, tool, event):
    put(tmp_path / "work/docs/TODO.md", "")
    *lines, new = entries(claude, 201)
    index = put(claude / "MEMORY.md", joined(lines))

    def answer(text):
        return run(*command, stdin=json.dumps(changing(tool, index, text) | {"hook_event_name": event})).stdout

    assert answer(joined(lines).replace("about", "on")) == ""
    denial = json.loads(answer(joined(lines, new)))
    assert denial["decision"] == "block" and "n200.md would not be loaded" in denial["reason"]
