"""The skills and the sub-agent, from package data, in the form and place that a host reads."""

import json
import os
import re
import shlex
from pathlib import Path

from heimdall.hosts.setup.files.stamps import stamped
from heimdall.hosts.setup.layout import Layout

DATA = Path(__file__).parent.with_name("data")
_COMMAND = re.compile(r"\bheimdall-[a-z]+")


def skill_files(folder: str, commands_folder: str = "") -> dict[str, str]:
    """The text of each file, by its path."""
    return {
        os.path.join(folder, source.parent.name, source.name): stamped(_with_paths(source, commands_folder), True)
        for source in sorted(DATA.glob("skills/*/SKILL.md"))
    }


def agent_files(layout: Layout, commands_folder: str = "") -> dict[str, str]:
    files = {}
    for source in sorted(DATA.glob("agents/*.md")):
        path = os.path.join(layout.folder, "agents", source.stem + layout.host.setup.agent_ending)
        text = _with_paths(source, commands_folder).replace("\n---\n", f"\n{layout.host.setup.agent_fields}---\n", 1)
        files[path] = stamped(_as_toml(text)) if path.endswith(".toml") else stamped(text, is_markdown=True)
    return files


def skills_folder_in_use(layout: Layout) -> str:
    """A host that complains of a skill that it finds twice makes do with another host's."""
    shared = layout.below_home(layout.host.setup.also_reads_skills)
    return shared if shared and all(map(os.path.exists, skill_files(shared))) else layout.skills_folder


def _with_paths(source: Path, commands_folder: str) -> str:
    """An agent's shell may have another PATH than the user's: a login shell sets its own, and a dock passes none on."""
    return _COMMAND.sub(lambda name: shlex.quote(os.path.join(commands_folder, name[0])), source.read_text("utf-8"))


def _as_toml(markdown: str) -> str:
    _, frontmatter, body = markdown.split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in frontmatter.splitlines())
    fields["developer_instructions"] = body.strip()
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
