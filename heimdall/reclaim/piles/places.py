"""Where agents pile things up, and the command that would clear each place.

A command deletes only old logs and what can be had again. Transcripts and snapshots are neither, so they are only
measured. The transcript folders also hold notes, which are not counted.
"""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.project import git_folder
from heimdall.base.record import Record
from heimdall.known.hosts import ALL_HOSTS, Host
from heimdall.reclaim.piles import contents
from heimdall.reclaim.rebuildable import evidence_for, first_not_rebuildable
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

REMOVE = "rm -rf {}"
LOOK = "du -ah {} | sort -h | tail"
_LOGS = (".log", ".txt", ".jsonl")
_NAMED_AS_LOGS = " -o ".join(f"-name '*{ending}'" for ending in _LOGS)
_OLD_LOGS = rf"find {{}} -xdev -type f \( {_NAMED_AS_LOGS} \) -mtime +1 -delete"
# Scratchpads lie beside the tasks, and hold the agents' own work.
_OLD_OUTPUT = "find {} -xdev -maxdepth 4 -type f -path '*/tasks/*.output' ! -path '*/scratchpad/*' -mtime +1 -delete"
# These names only say what is worth measuring.
_USUAL_OUTPUT = frozenset({"node_modules", "target", "build", "dist", "out", ".venv", "venv", "coverage"})
_BROWSER_PROFILES = (
    *("playwright_chromiumdev_profile-", "playwright_firefoxdev_profile-", "playwright_webkitdev_profile-"),
    *("playwright-artifacts-", "puppeteer_dev_", "rust_mozprofile"),
    *(".org.chromium.Chromium.", "org.chromium.Chromium.", ".com.google.Chrome.", "com.google.Chrome."),
)
# Anyone may call a folder this, so it counts only with one of the files that the launcher or its browser writes.
_LIGHTHOUSE, _LIGHTHOUSE_FILES = "lighthouse.", ("chrome-out.log", "Local State")


class Place(Record):
    kind: str
    path: str
    command: str  # `{}` stands for the quoted path
    suffixes: tuple[str, ...] = ()  # only files with these endings count
    is_precious: Callable[[str], bool] | None = None  # given a path in it: must that never be deleted?
    is_download: Callable[[str], bool] | None = None  # given one of its entries, each of which stands alone
    host: str = ""  # it is in use for as long as this host runs
    worktree: str = ""  # it is in use for as long as this is


def known_places() -> Iterator[Place]:
    home = settings.user_home()
    data = settings.XDG_DATA_HOME.given() or f"{home}/.local/share"
    caches = (settings.XDG_CACHE_HOME.given() or f"{home}/.cache", f"{home}/Library/Caches")
    temps = tuple(dict.fromkeys((*settings.temp_roots(), settings.temp_folder())))
    for host in ALL_HOSTS:
        yield from _places_of(host, caches, temps)
    yield Place("package cache", f"{home}/.npm/_cacache", "npm cache clean --force")
    yield Place("package cache", f"{data}/pnpm/store", "pnpm store prune")
    yield Place("package cache", f"{home}/Library/pnpm/store", "pnpm store prune")
    yield Place(
        "package cache", f"{home}/.npm/_npx", REMOVE, is_precious=contents.is_repository, is_download=os.path.isdir
    )
    for packages in (".bun/install/cache", ".cargo/registry", ".gradle/caches"):
        yield Place("package cache", f"{home}/{packages}", REMOVE)
    for cache in caches:
        yield Place("package cache", f"{cache}/pip", "pip cache purge")
        yield Place("package cache", f"{cache}/uv", "uv cache prune")
        yield Place("package cache", f"{cache}/yarn", "yarn cache clean")
        yield Place("package cache", f"{cache}/go-build", "go clean -cache")
        for name, is_download in (
            ("ms-playwright", contents.is_playwright_download),
            ("puppeteer", contents.is_puppeteer_download),
        ):
            yield Place("package cache", f"{cache}/{name}", REMOVE, (), contents.is_login, is_download)
    for temp in temps:
        names = os.listdir(temp) if answers(temp) and os.path.isdir(temp) and os.access(temp, os.R_OK) else ()
        for name in (name for name in names if _is_throwaway_profile(temp, name)):
            yield Place("browser profile", f"{temp}/{name}", REMOVE, is_precious=contents.is_work)


def _is_throwaway_profile(temp: str, name: str) -> bool:
    if name.startswith(_LIGHTHOUSE) and answers(f"{temp}/{name}"):
        return any(os.path.lexists(f"{temp}/{name}/{file}") for file in _LIGHTHOUSE_FILES)
    return name.startswith(_BROWSER_PROFILES)


def _places_of(host: Host, caches: tuple[str, ...], temps: tuple[str, ...]) -> list[Place]:
    own, folders = (host.folder(),), host.folders
    piles = (
        (own, Place("debug logs", folders.logs, _OLD_LOGS, _LOGS, contents.is_repository)),
        (own, Place("transcripts", folders.transcripts, LOOK, (".jsonl",), host=host.name)),
        (own, Place(f"{host.title} snapshots", folders.snapshots, LOOK, host=host.name)),
        (caches, Place("MCP logs", folders.mcp_logs, _OLD_LOGS, _LOGS, contents.is_repository)),
        (
            temps,
            Place(
                "task output",
                folders.task_output.format(uid=os.getuid()),
                _OLD_OUTPUT,
                (),
                contents.is_repository,
                host=host.name,
            ),
        ),
    )
    return [place._replace(path=f"{base}/{place.path}") for bases, place in piles if place.path for base in bases]


def output_in(worktree: str) -> Iterator[Place]:
    """Build output inside a worktree that gc keeps."""
    from heimdall.reclaim.worktrees.git import git

    try:
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = os.fsdecode(git(git_folder(worktree), "ls-files", *options, work_tree=worktree)).split("\0")
    except (OSError, HeimdallError):
        return  # gc's own plan says why it could not be read.
    for path in (os.path.join(worktree, name.rstrip("/")) for name in ignored if name.endswith("/")):
        if os.path.basename(path) in _USUAL_OUTPUT or evidence_for(path):
            yield Place("build output", path, REMOVE if _is_rebuildable(path) else LOOK, worktree=worktree)


def _is_rebuildable(folder: str) -> bool:
    try:
        return first_not_rebuildable(folder) is None
    except OSError:
        return False
