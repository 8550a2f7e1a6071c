"""Where agents pile things up, and the command that would clear each place.

No place here holds memory notes, settings or credentials. The transcript folders also hold notes, so only their
transcripts are counted and named.
"""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.project import git_folder
from heimdall.base.record import Record
from heimdall.known.hosts import ALL_HOSTS, Host
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

REMOVE = "rm -rf {}"
_OLD_FILES = "find {} -type f -mtime +1 -delete"
_OLD_TRANSCRIPTS = "find {} -type f -name '*.jsonl' -mtime +30 -delete"
_BROWSER_PROFILES = (
    *("playwright_chromiumdev_profile-", "playwright_firefoxdev_profile-", "playwright_webkitdev_profile-"),
    *("playwright-artifacts-", "puppeteer_dev_", "rust_mozprofile", "lighthouse."),
    *(".org.chromium.Chromium.", "org.chromium.Chromium.", ".com.google.Chrome.", "com.google.Chrome."),
)


class Place(Record):
    kind: str
    path: str
    command: str  # `{}` stands for the quoted path
    suffix: str = ""  # only files with this ending count
    is_precious: Callable[[str, str], bool] | None = None  # given an entry and the place: must it never be deleted?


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
    for packages in (".npm/_npx", ".bun/install/cache", ".cargo/registry", ".gradle/caches"):
        yield Place("package cache", f"{home}/{packages}", REMOVE)
    for cache in caches:
        yield Place("package cache", f"{cache}/pip", "pip cache purge")
        yield Place("package cache", f"{cache}/uv", "uv cache prune")
        yield Place("package cache", f"{cache}/yarn", "yarn cache clean")
        yield Place("package cache", f"{cache}/go-build", "go clean -cache")
        yield from (Place("package cache", f"{cache}/{name}", REMOVE) for name in ("ms-playwright", "puppeteer"))
    for temp in temps:
        names = os.listdir(temp) if answers(temp) and os.path.isdir(temp) and os.access(temp, os.R_OK) else ()
        yield from (Place("browser profile", f"{temp}/{n}", REMOVE) for n in names if n.startswith(_BROWSER_PROFILES))


def _places_of(host: Host, caches: tuple[str, ...], temps: tuple[str, ...]) -> list[Place]:
    own, folders = (host.folder(),), host.folders
    piles = (
        ("debug logs", own, folders.logs, _OLD_FILES, ""),
        ("transcripts", own, folders.transcripts, _OLD_TRANSCRIPTS, ".jsonl"),
        (f"{host.title} snapshots", own, folders.snapshots, REMOVE, ""),
        ("MCP logs", caches, folders.mcp_logs, _OLD_FILES, ""),
        ("task output", temps, folders.task_output.format(uid=os.getuid()), _OLD_FILES, ""),
    )
    return [
        Place(kind, f"{base}/{name}", command, suffix)
        for kind, bases, name, command, suffix in piles
        if name
        for base in bases
    ]


def output_in(worktree: str) -> Iterator[Place]:
    """Rebuildable output inside a worktree that gc keeps."""
    from heimdall.reclaim.worktrees.contents import REBUILDABLE_FOLDERS, is_precious
    from heimdall.reclaim.worktrees.git import git

    try:
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = os.fsdecode(git(git_folder(worktree), "ls-files", *options, work_tree=worktree)).split("\0")
        for path in (os.path.join(worktree, name.rstrip("/")) for name in ignored if name.endswith("/")):
            if os.path.basename(path) in REBUILDABLE_FOLDERS:
                yield Place("build output", path, REMOVE, is_precious=is_precious)
    except (OSError, HeimdallError):
        return  # gc's own plan says why it could not be read.
