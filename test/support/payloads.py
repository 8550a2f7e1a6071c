"""Hook input recorded from the hosts, in test/payloads/<host>/<name>.json."""

import json

from support import CHECKOUT

FOLDER = CHECKOUT / "test" / "payloads"
# Those whose payloads are so alike that one test serves them all.
HOSTS = ("claude", "qwen", "gemini", "codex")


def recorded(pattern="*"):
    """`(host, name)` of every hook payload whose name matches. `transcript-rows` is no payload, so it is left out."""
    paths = sorted(path for host in HOSTS for path in FOLDER.glob(f"{host}/{pattern}.json"))
    return [(path.parent.name, path.stem) for path in paths if path.stem != "transcript-rows"]


def load(host, name, home=None, project=None):
    """One recording, moved to another home and project folder if they are given."""
    text = (FOLDER / host / f"{name}.json").read_text(encoding="utf-8")
    home_text, project_text = (json.dumps(str(folder))[1:-1] for folder in (home or "/home/dev", project or ""))
    pieces = [piece.replace("/home/dev", home_text) for piece in text.split("/home/dev/my_app")]
    return json.loads((project_text or f"{home_text}/my_app").join(pieces))
