"""Where the hosts keep memory notes, and which root a file belongs to."""

import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import is_within, read_text_or_none
from heimdall.base.project import checkout_root
from heimdall.base.record import Record
from heimdall.guard.paths import absolute, native_path
from heimdall.known.hosts import ALL_HOSTS, NOTE_HOSTS, Host, Notes

ANY = "*"


class Root(Record):
    path: str
    host: str

    @property
    def dialect(self) -> Notes:
        return NOTE_HOSTS[self.host].notes


class Pattern(Record):
    """The roots at `shape` below `base`. `ANY` in the shape stands for one folder."""

    base: str
    shape: tuple[str, ...]
    host: str


def patterns(cwd: str, transcript: str = "") -> list[Pattern]:
    """Every place for a root that the environment, the host's settings and its session's transcript tell of."""
    hosts = NOTE_HOSTS.values()
    # The agent's project may be the folder that the host names, the checkout or `cwd`.
    named = (host.named_project() for host in ALL_HOSTS)
    projects = list(dict.fromkeys(folder for folder in (*named, checkout_root(cwd), cwd) if folder))
    bases = [(host.usual_folder(), host) for host in hosts]
    bases += [(base, host) for host in hosts for base in _other_bases(host, transcript)]
    found = [place for base, host in bases if base for place in below(absolute(base, cwd), host.notes.roots, host)]
    found += [Pattern(folder, (), host.name) for host in hosts for folder in _chosen_roots(host, projects, cwd)]
    found += [
        place for project in projects for host in hosts for place in below(project, host.notes.project_roots, host)
    ]
    return list(dict.fromkeys(found))


def below(base: str, shapes: tuple[str, ...], host: Host) -> list[Pattern]:
    return [Pattern(base, tuple(shape.split("/")), host.name) for shape in shapes]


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


def _project_roots_on(path: str) -> list[Root]:
    parts = path.split("/")
    return [
        Root("/".join(parts[: start + len(shape)]), name)
        for host in NOTE_HOSTS.values()
        for _, shape, name in below("", host.notes.project_roots, host)
        for start, part in enumerate(parts)
        if part == shape[0] and _has_shape(parts[start : start + len(shape)], shape)
    ]


def _has_shape(parts: list[str], shape: tuple[str, ...]) -> bool:
    return len(parts) == len(shape) and all(
        part.startswith(wanted[:-1]) if wanted.endswith(ANY) else part == wanted
        for part, wanted in zip(parts, shape, strict=True)
    )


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


def expand(place: Pattern) -> list[str]:
    base, shape, _ = place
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


def _other_bases(host: Host, transcript: str) -> list[str]:
    bases = [next((variable.given() for variable in group if variable.given()), "") for group in host.notes.bases]
    # A host keeps transcripts beside its memory, so this finds a folder that only the host was told about.
    parts, shape = transcript.split("/"), tuple(host.notes.transcript.split("/"))
    if "\0" not in transcript and _has_shape(parts[-len(shape) :], shape):
        bases.append("/".join(parts[: -len(shape)]))
    return bases


def _chosen_roots(host: Host, projects: list[str], cwd: str) -> list[str]:
    """Those that the user names outright, in a variable or in the host's settings."""
    variable, setting = host.notes.root_variable, host.notes.root_setting
    names = (host.setup.hooks_file, *host.setup.further_files)
    files = [f"{project}/{host.folder_name}/{name}" for project in projects for name in names]
    folders = [variable.given()] if variable else []
    for file in (absolute(host.folder(names[0]), cwd), *files) if setting else ():
        text = read_text_or_none(file) or ""
        if setting in text:
            try:
                folders.append(native_path(fastjson.loads(text)[setting]))
            except (ValueError, LookupError, TypeError, AttributeError):
                continue  # The host has no use for such a setting either.
    folders = [absolute(folder, cwd) for folder in folders if folder.startswith(("/", "~/")) and "\0" not in folder]
    # A root that holds the whole home would make a note of every README.
    return [folder for folder in folders if not is_within(settings.user_home(), os.path.normpath(folder))]
