"""The memory folders that the hosts load in one project."""

import os

from heimdall.base.project import checkout_root, project_root
from heimdall.guard import roots
from heimdall.guard.roots import Pattern, Root
from heimdall.known.hosts import NOTE_HOSTS

_SLUG_CHARS = 200


def roots_of_project(folder: str, transcript: str = "") -> list[Root]:
    """Those that exist, by real path. A worktree's own copy of the project's notes is left out."""
    project = project_root(folder) or folder
    starts = {
        spell(start)
        for start in (project, checkout_root(folder) or folder, folder)
        for spell in (str, os.path.realpath)
    }
    slugs = {"".join(char if char.isascii() and char.isalnum() else "-" for char in start) for start in starts}
    found = (
        Root(os.path.realpath(path), place.host)
        for place in roots.patterns(project, transcript)
        for path in _folders_of(place, project, slugs)
        if os.path.isdir(path)
    )
    return list({root.path: root for root in found}.values())


def _folders_of(place: Pattern, project: str, slugs: set[str]) -> list[str]:
    notes, shape = NOTE_HOSTS[place.host].notes, "/".join(place.shape)
    if shape in notes.project_roots:
        return roots.expand(place) if place.base == project else []
    if shape != notes.root_by_slug:
        return [] if shape else [place.base]
    # A longer slug is cut, and ends in a hash.
    long = tuple(f"/{slug[:_SLUG_CHARS]}" for slug in slugs if len(slug) > _SLUG_CHARS)
    cut = [path for path in roots.expand(place) if any(start in path for start in long)] if long else []
    return [os.path.join(place.base, shape.replace(roots.ANY, slug)) for slug in sorted(slugs)] + cut[: len(cut) == 1]
