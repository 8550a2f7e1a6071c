import re

import pytest

from heimdall.hosts.setup.files.skills import DATA
from support.commands import run, run_argv
from support.garbage import mark_as_repository
from support.memory_roots import denial_reason

SOURCES = sorted(DATA.rglob("*.md"))
GRADING = re.compile(r"heimdall-(cleanup$|sysmon|gate --json)")


def name_of(source):
    return source.parent.name if source.name == "SKILL.md" else source.stem


def commands_in(text):
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    lines = [line.partition("  #")[0].strip() for block in blocks for line in block.strip().splitlines()]
    return lines + re.findall(r"`(heimdall-[^`]+)`", text)


def test_each_has_the_frontmatter_that_hosts_need():
    assert list(map(name_of, SOURCES)) == ["meta-memory-guardian", "always-on-memory", "memory-notes", "system-health"]
    for source in SOURCES:
        assert re.match(rf"---\nname: {name_of(source)}\ndescription: [^:#\n]+\n---\n", source.read_text("utf-8"))


@pytest.mark.isolated
@pytest.mark.parametrize("source", SOURCES, ids=name_of)
def test_every_command_that_it_names_runs(source, scratch):
    mark_as_repository(scratch / "work")
    (scratch / "work" / "Makefile").write_text("all:\n")
    commands = commands_in(source.read_text("utf-8"))
    assert len(commands) >= 3
    for command in commands:
        done = run_argv(["sh", "-c", command], env={"HMD_GATE_DEFAULT_NEED": "1M"})
        assert done.stdout.strip() if GRADING.match(command) else done.returncode == 0, (command, done.stderr)
    if "--supersedes ID" in source.read_text("utf-8"):
        assert run("heimdall-memory", "add-insight", "s", "sre", "Newer", "--supersedes", "1").returncode == 0


def test_the_example_note_and_index_pass_the_guard(home):
    note, index = re.findall(r"```markdown\n(.*?)```", (DATA / "skills/memory-notes/SKILL.md").read_text("utf-8"), re.S)
    for folder in (home / ".qwen/memories", home / ".claude/projects/app/memory"):
        folder.mkdir(parents=True)
        for name, text in (("staging-first.md", note), ("MEMORY.md", index)):
            write = {"tool_name": "Write", "tool_input": {"file_path": str(folder / name), "content": text}}
            assert denial_reason(write) is None
            (folder / name).write_text(text, "utf-8")
