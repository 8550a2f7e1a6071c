"""Memory folders and the calls that write to them."""

import os
from pathlib import Path
from urllib.parse import quote

from heimdall.hosts.formats.events import Event, guess_host
from heimdall.hosts.hook import dispatch


def note(name="Tabs", description="Indent with tabs", kind="project", body="Body.\n"):
    return f"---\nname: {name}\ndescription: {description}\ntype: {kind}\n---\n\n{body}"


def make_root(home, host):
    root = Path(home) / f".{host}/projects/-home-dev-my-app/memory"
    root.mkdir(parents=True, exist_ok=True)
    return root


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
    return path


def call(tool, cwd=None, **arguments):
    arguments = {key: str(value) if isinstance(value, Path) else value for key, value in arguments.items()}
    return {"hook_event_name": "PreToolUse", "cwd": str(cwd or os.getcwd()), "tool_name": tool, "tool_input": arguments}


def denial_reason(payload):
    """What the hook's guard says to this payload."""
    event = Event(guess_host(payload), payload)
    return next((dispatch.run(row, event) for row in dispatch.handlers_for(event) if row.part == "guard"), None)


def write(path, content, cwd=None):
    """The guard's reason to deny this write, or None."""
    return denial_reason(call("Write", cwd, file_path=path, content=content))


def suggested_pointers(reason):
    return "".join(line + "\n" for line in reason.split("\n") if line.startswith("- ["))


def suggested_frontmatter(reason):
    return reason[reason.index("\n---\n") + 1 :] + "\n"


def qwen_index(entries):
    """The index that Qwen Code 0.24 makes from `(path, name, description)` entries, newest first."""

    def cut(text, width):
        return text if len(text) <= width else text[: width - 1].rstrip() + "\u2026"

    def field(text):
        return cut(" ".join(text.replace("`", "'").replace("](", "] (").split()), 120)

    lines = [cut(f"- [{field(name)}]({quote(path[:120])}) \u2014 {field(about)}", 150) for path, name, about in entries]
    text = "\n".join(lines[:200])
    if len(text) > 25_000:
        notice = "> WARNING: MEMORY.md is too large; only part of it was written."
        return text[: text.rindex("\n", 0, 25_001)] + "\n\n" + notice
    return text
