"""Where the hosts keep memory notes, and which root a file belongs to."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import is_within, read_text_or_none
from heimdall.base.project import checkout_root
from heimdall.base.record import Record
from heimdall.guard.paths import absolute, native_path

CLAUDE, QWEN = "claude", "qwen"
HOST_NAMES = {CLAUDE: "Claude Code", QWEN: "Qwen Code"}
ANY = "*"
Shapes = dict[str, tuple[tuple[str, ...], ...]]

# Roots below a host's own folder, and below any project.
BASE_SHAPES: Shapes = {
    CLAUDE: (("projects", ANY, "memory"), ("agent-memory", ANY)),
    QWEN: (("projects", ANY, "memory"), ("memories",)),
}
PROJECT_SHAPES: Shapes = {
    CLAUDE: ((".claude", "agent-memory", ANY), (".claude", "agent-memory-local", ANY)),
    QWEN: ((".qwen", "memory"), (".qwen", "team-memory")),
}


class Root(Record):
    path: str
    host: str


class Pattern(Record):
    """The roots at `shape` below `base`. `ANY` in the shape stands for one folder."""

    base: str
    shape: tuple[str, ...]
    host: str


def patterns(cwd: str, transcript: str = "") -> list[Pattern]:
    """Every place for a root that the environment, the host's settings and its session's transcript tell of."""
    home = settings.user_home()
    qwen_variables = (settings.QWEN_MEMORY_BASE_DIR, settings.QWEN_RUNTIME_DIR, settings.QWEN_HOME)
    bases = [
        (f"{home}/.claude", CLAUDE),
        (f"{home}/.qwen", QWEN),
        (settings.CLAUDE_CONFIG_DIR.given(), CLAUDE),
        (settings.CLAUDE_REMOTE_MEMORY_DIR.given(), CLAUDE),
        (next((variable.given() for variable in qwen_variables if variable.given()), ""), QWEN),
        _transcript_base(transcript),
    ]
    found = [Pattern(absolute(base, cwd), shape, host) for base, host in bases if base for shape in BASE_SHAPES[host]]
    projects = project_folders(cwd)
    for folder in (settings.CLAUDE_MEMORY_OVERRIDE.given(), *_configured_folders(projects, cwd)):
        # A root that holds the whole home would make a note of every README.
        if folder.startswith(("/", "~/")) and not is_within(home, os.path.normpath(absolute(folder, cwd))):
            found.append(Pattern(absolute(folder, cwd), (), CLAUDE))
    for project in projects:
        found += shapes_below(project, PROJECT_SHAPES)
    return list(dict.fromkeys(found))


def shapes_below(base: str, shapes: Shapes) -> list[Pattern]:
    return [Pattern(base, shape, host) for host in shapes for shape in shapes[host]]


def project_folders(cwd: str) -> list[str]:
    """The folders that may be the agent's project: the one that the host names, the checkout and `cwd`."""
    named = (settings.CLAUDE_PROJECT_DIR.given(), settings.QWEN_PROJECT_DIR.given())
    return list(dict.fromkeys(folder for folder in (*named, checkout_root(cwd), cwd) if folder))


def root_of(path: str, places: list[Pattern]) -> Root | None:
    """The innermost root, by its real path, that holds what the absolute `path` leads to."""
    real = os.path.realpath(path)
    spellings = dict.fromkeys((real, os.path.normpath(path)))
    candidates = [root for spelling in spellings for root in _project_roots_on(spelling)]
    for place in places:
        candidates += _candidates(place, real)
    resolved = [Root(os.path.realpath(root.path), root.host) for root in candidates]
    holding = [root for root in resolved if is_within(real, root.path)]
    return max(holding, key=lambda root: len(root.path), default=None)


def existing_roots(place: Pattern) -> list[Root]:
    return [Root(path, place.host) for path in _expand(place.base, place.shape) if os.path.isdir(path)]


def _project_roots_on(path: str) -> list[Root]:
    parts = path.split("/")
    return [
        Root("/".join(parts[: start + len(shape)]), host)
        for host, shapes in PROJECT_SHAPES.items()
        for shape in shapes
        for start, part in enumerate(parts)
        if part == shape[0] and _has_shape(parts[start : start + len(shape)], shape)
    ]


def _has_shape(parts: list[str], shape: tuple[str, ...]) -> bool:
    return len(parts) == len(shape) and all(wanted in (ANY, part) for part, wanted in zip(parts, shape, strict=True))


def _candidates(place: Pattern, real: str) -> list[Root]:
    """The root of this pattern that the path spells out, made yet or not, or else those that link to elsewhere."""
    if ANY not in place.shape:
        return [Root(os.path.join(place.base, *place.shape), place.host)]
    star = place.shape.index(ANY)
    parent, tail = os.path.realpath(os.path.join(place.base, *place.shape[:star])), place.shape[star + 1 :]
    if real.startswith(parent + "/"):
        parts = real[len(parent) + 1 :].split("/")[: 1 + len(tail)]
        if _has_shape(parts, place.shape[star:]):
            return [Root("/".join([parent, *parts]), place.host)]
    paths = [("/".join([entry.path, *tail]), entry.is_symlink()) for entry in _entries(parent)]
    return [Root(path, place.host) for path, linked in paths if linked or os.path.islink(path)]


def _expand(base: str, shape: tuple[str, ...]) -> list[str]:
    if ANY not in shape:
        return [os.path.join(base, *shape)]
    star = shape.index(ANY)
    return sorted("/".join([entry.path, *shape[star + 1 :]]) for entry in _entries(os.path.join(base, *shape[:star])))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _transcript_base(transcript: str) -> tuple[str, str]:
    """A host keeps transcripts beside its memory, so this finds a folder that only the host was told about."""
    parts = transcript.split("/") if "\0" not in transcript else []
    if len(parts) > 4 and parts[-4] == "projects" and parts[-2] == "chats":
        return "/".join(parts[:-4]), QWEN
    if len(parts) > 3 and parts[-3] == "projects" and parts[-2].startswith("-"):
        return "/".join(parts[:-3]), CLAUDE
    return "", CLAUDE


def _configured_folders(projects: list[str], cwd: str) -> list[str]:
    """The values of Claude Code's `autoMemoryDirectory` setting."""
    files = [f"{project}/.claude/{name}" for project in projects for name in ("settings.json", "settings.local.json")]
    folders = []
    for file in (absolute(f"{settings.claude_folder()}/settings.json", cwd), *files):
        text = read_text_or_none(file) or ""
        if "autoMemoryDirectory" in text:
            try:
                folders.append(native_path(fastjson.loads(text)["autoMemoryDirectory"]))
            except (ValueError, LookupError, TypeError, AttributeError):
                continue  # Claude Code has no use for such a setting either.
    return [folder for folder in folders if "\0" not in folder]
