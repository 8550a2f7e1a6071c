"""Whether `npm pack` or a Docker build would take the store along. Neither reads git's `info/exclude`."""

from __future__ import annotations

import os

from heimdall.base import fastjson, project
from heimdall.base.files import is_within, read_text_or_none, upwards
from heimdall.base.record import Record
from heimdall.logs.debug import debug

_COMPOSE_FOLDERS = ("", "docker", "deploy", ".devcontainer")


class Leak(Record):
    """`is_likely` is false for a package that can be packed but not published."""

    tool: str
    warning: str
    is_likely: bool = True


def leaks(store: str) -> list[Leak]:
    store = os.path.realpath(store)
    found: list[Leak] = []
    top = project.checkout_root(os.path.dirname(store)) or os.path.dirname(store)
    for folder in (above for above in upwards(os.path.dirname(store)) if is_within(above, top)):
        name = os.path.relpath(store, folder)
        found += filter(None, (_npm(folder, name), _docker(folder, name)))
    debug("memory.shipping", decision=[leak.tool for leak in found] or "stays", store=store)
    return found


def _npm(folder: str, name: str) -> Leak | None:
    try:
        package = fastjson.loads(_read(folder, "package.json") or "0")
    except ValueError:
        return None
    if not isinstance(package, dict) or not (package.get("name") and package.get("version")):
        return None
    if isinstance(listed := package.get("files"), list):
        patterns = [_without_leading_dot(str(entry)).lower() for entry in listed]
        is_packed, fix = _selects(patterns, name.lower()), f'add "!{name}*" to "files" in package.json'
    else:
        rules = ".npmignore" if os.path.exists(os.path.join(folder, ".npmignore")) else ".gitignore"
        is_packed = not _selects(_read(folder, rules).lower().splitlines(), name.lower())
        fix = f"add {name}* to {rules}"
    warning = f"`npm pack` in {folder} would put {name}, with its prompts, in the package; {fix}"
    return Leak("npm", warning, not package.get("private")) if is_packed else None


def _without_leading_dot(pattern: str) -> str:
    return pattern.replace("./", "/", 1) if pattern.startswith(("./", "!./")) else pattern


def _docker(folder: str, name: str) -> Leak | None:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    recipes = [entry for entry in names if _is_recipe(entry)]
    for recipe in recipes or ["Dockerfile"] * _is_compose_context(folder):
        # A recipe's own list replaces the folder's.
        own = (f"{recipe}.dockerignore", *[".containerignore"] * recipe.startswith("Containerfile"))
        rules = next((entry for entry in own if entry in names), ".dockerignore")
        if not _selects(list(map(_anchored, _read(folder, rules).splitlines())), name):
            warning = f"a Docker build of {folder} would get {name}, with its prompts; add {name}* to {rules}"
            return Leak("docker", warning)
    return None


def _is_recipe(name: str) -> bool:
    parts = name.lower().split(".")
    return bool({"dockerfile", "containerfile"} & {parts[0], parts[-1]}) and parts[-1] not in ("dockerignore", "md")


def _is_compose_context(folder: str) -> bool:
    for place in filter(os.path.isdir, (os.path.join(folder, name) for name in _COMPOSE_FOLDERS)):
        for name in os.listdir(place):
            if name.startswith(("compose", "docker-compose")) and name.endswith((".yml", ".yaml")):
                contexts = _build_contexts(_read(place, name))
                if folder in (os.path.normpath(os.path.join(place, context)) for context in contexts):
                    return True
    return False


def _build_contexts(compose: str) -> list[str]:
    """`build` is a path, or a mapping whose `context` is `.` unless it says otherwise."""
    import re

    contexts = []
    for _, inline, block in re.findall(r"(?m)^( +)build:(.*)((?:\n\1 .*|\n *(?=\n))*)", re.sub(r"#.*", "", compose)):
        named = re.search(r"\bcontext: *([^,}\n]+)", inline + block)
        plain = "" if "{" in inline else inline.strip()
        contexts.append((named[1] if named else plain or ".").strip(" \r\"'"))
    return contexts


def _anchored(line: str) -> str:
    """Docker's patterns start at the top of the context, where git's match at any depth."""
    line = line.strip()
    if not line or line.startswith("#"):
        return ""
    return "!" * line.startswith("!") + "/" + os.path.normpath(line.removeprefix("!").strip()).lstrip("/")


def _selects(patterns: list[str], name: str) -> bool:
    """Whether the last pattern that matches the file, or a folder above it, is not a negation."""
    parts, is_selected = name.split("/"), False
    for line in map(str.strip, patterns):
        pattern = line.removeprefix("!")
        if not pattern or line.startswith("#"):
            continue
        steps = ["**"] * ("/" not in pattern.rstrip("/")) + pattern.strip("/").split("/")
        if any(_matches(steps, parts[:end]) for end in range(1, len(parts) + (not pattern.endswith("/")))):
            is_selected = pattern == line
    return is_selected


def _matches(steps: list[str], parts: list[str]) -> bool:
    from fnmatch import fnmatchcase  # It loads `re`, which most session starts can do without.

    if not steps or not parts:
        return not steps and not parts
    if steps[0] == "**":
        return len(steps) == 1 or _matches(steps[1:], parts) or _matches(steps, parts[1:])
    return fnmatchcase(parts[0], steps[0]) and _matches(steps[1:], parts[1:])


def _read(folder: str, name: str) -> str:
    return (read_text_or_none(os.path.join(folder, name)) or "").removeprefix("\ufeff")
