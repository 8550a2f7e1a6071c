"""The roots that `check` and `fix` work on."""

import os

from heimdall import settings
from heimdall.base.errors import UsageError
from heimdall.base.files import is_within, working_folder
from heimdall.base.project import is_checkout
from heimdall.guard import roots
from heimdall.guard.roots import Pattern, Root
from heimdall.known.hosts import INDEX_NAME, NOTE_HOSTS


def find_roots(folders: list[str], host: str | None = None) -> list[Root]:
    """The roots in or around these folders; with no folders, all that are known. `host` overrides their rules."""
    cwd = working_folder() or "/"
    places = roots.patterns(cwd)
    found = [root for folder in folders for root in _roots_at(folder, cwd, places)] if folders else _existing(places)
    return list({root.path: Root(root.path, host or root.host) for root in found}.values())


def _existing(places: list[Pattern]) -> list[Root]:
    found = ((path, place.host) for place in places for path in roots.expand(place))
    return [Root(os.path.realpath(path), host) for path, host in found if os.path.isdir(path)]


def _roots_at(given: str, cwd: str, places: list[Pattern]) -> list[Root]:
    path = os.path.join(cwd, given)
    if not given or not os.path.isdir(path):
        raise UsageError(f"{given!r} is not a folder; name a memory folder, or none to use all that are found")
    if root := roots.root_of(path, places):
        return [root]
    real = os.path.realpath(path)
    # The folder may be a project, another home, or a level of the layout in one.
    nearby = [place for level in range(4) for place in _layout_below(os.path.normpath(real + "/.." * level))]
    inside = [root for root in _existing(places + nearby) if is_within(root.path, real)]
    if inside:
        return inside
    if _holds_other_documents(real, places) and not os.path.lexists(os.path.join(real, INDEX_NAME)):
        return []
    usual, *others = NOTE_HOSTS.values()
    return [Root(real, next((host for host in others if host.folder_name in real.split("/")), usual).name)]


def _holds_other_documents(folder: str, places: list[Pattern]) -> bool:
    """A checkout, the home folder and the rest of a host's own folder are full of Markdown that is no note."""
    bases = (place.base for place in places if "/".join(place.shape) in NOTE_HOSTS[place.host].notes.roots)
    return (
        is_checkout(folder)
        or is_within(os.path.realpath(settings.user_home()), folder)
        or any(is_within(folder, os.path.realpath(base)) for base in bases)
    )


def _layout_below(folder: str) -> list[Pattern]:
    return [
        place
        for host in NOTE_HOSTS.values()
        for base, shapes in ((f"{folder}/{host.folder_name}", host.notes.roots), (folder, host.notes.project_roots))
        for place in roots.below(base, shapes, host)
    ]
