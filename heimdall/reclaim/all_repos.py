"""Every repository that the hook or a host has seen. It is found in their records, never by a crawl."""

import os
import re
from collections.abc import Iterator

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import read_bytes_or_none, working_folder
from heimdall.base.project import checkout_root, common_git_folder, git_folder
from heimdall.base.text import decode
from heimdall.known.hosts import ALL_HOSTS, Host
from heimdall.reclaim.plan import Scope
from heimdall.reclaim.undo.holds import read_index
from heimdall.reclaim.worktrees.listing import OWN_WORKTREE_DEPTH
from heimdall.system.live_sessions import read_live_sessions
from heimdall.system.mounts import answers
from heimdall.system.projects_seen import read_projects
from heimdall.system.transcript_files import MAX_LIST_BYTES, projects_with_transcripts, transcripts_of, unquoted, walk

_SIZING_SECONDS = 5.0
_TOML_PROJECT = re.compile(r"""^\s*\[\s*projects\s*\.\s*(?:("(?:[^"\\\n]|\\.)+")|'([^'\n]+)')""", re.MULTILINE)


def over_every_repository(scope: Scope) -> Scope:
    return scope._replace(repos=_seen_checkouts(), is_every_repo=True, sizing_seconds=_SIZING_SECONDS)


def _seen_checkouts() -> tuple[str, ...]:
    """One checkout of each of the user's own, whose folder is still there."""
    folders = [working_folder() or "", *(repository.primary for repository in read_index())]
    if answers(settings.HOME.get()):
        folders += read_projects()
    folders += [folder for live in read_live_sessions().sessions for folder in live.folders]
    folders += [folder for host in ALL_HOSTS if answers(host.folder()) for folder in _folders_of(host)]
    found: dict[str, str] = {}
    for folder in dict.fromkeys(folder for folder in folders if folder.startswith("/") and folder.isprintable()):
        try:
            if (
                answers(folder)
                and answers(git_folder(folder))
                and (checkout := checkout_root(os.path.realpath(folder)))
            ):
                git_dir = os.path.realpath(common_git_folder(checkout))
                if os.stat(git_dir).st_uid == os.geteuid():
                    found.setdefault(git_dir, checkout)
        except (OSError, ValueError):
            continue
    return tuple(found[git_dir] for git_dir in sorted(found))


def _folders_of(host: Host) -> Iterator[str]:
    folders = host.folders
    for name in folders.project_lists:
        yield from projects_in(read_bytes_or_none(os.path.normpath(host.folder(name)), MAX_LIST_BYTES) or b"")
    yield from (folder for _, folder in transcripts_of(host))
    yield from projects_with_transcripts(host).values()
    if folders.own_worktrees:
        yield from (f for f, names in walk(host.folder(folders.own_worktrees), OWN_WORKTREE_DEPTH) if ".git" in names)


def projects_in(content: bytes) -> list[str]:
    """The keys under `projects`, in JSON or TOML."""
    text = decode(content)
    if not text.lstrip().startswith("{"):
        return [literal or unquoted(basic) for basic, literal in _TOML_PROJECT.findall(text)]
    try:
        return [key for key in fastjson.loads(text)["projects"] if isinstance(key, str)]
    except (ValueError, LookupError, TypeError):
        return []
