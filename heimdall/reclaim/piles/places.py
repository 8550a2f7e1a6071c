"""The places that there is a rule for, and what the rule says of each."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.base.units import MIB
from heimdall.known.hosts import ALL_HOSTS, Host
from heimdall.reclaim.piles import contents
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

LARGE_BYTES = 60 * MIB  # so that 64 million bytes count
# What may become of a pile. `--yes` takes the first whole, and the old files of the second; the third needs a choice.
REBUILDS, EXPIRES, CHOSEN, SHOWN = "rebuilds", "expires", "chosen", "shown"
_BROWSER_PROFILES = (
    *("playwright_chromiumdev_profile-", "playwright_firefoxdev_profile-", "playwright_webkitdev_profile-"),
    *("playwright-artifacts-", "puppeteer_dev_", "rust_mozprofile"),
    *(".org.chromium.Chromium.", "org.chromium.Chromium.", ".com.google.Chrome.", "com.google.Chrome."),
)
# Anyone may call a folder this, so it counts only with one of the files that the launcher or its browser writes.
_LIGHTHOUSE, _LIGHTHOUSE_FILES = "lighthouse.", ("chrome-out.log", "Local State")
_TOOLS_CACHES = {
    "pip": "pip cache purge",
    "uv": "uv cache clean",
    "yarn": "yarn cache clean",
    "go-build": "go clean -cache",
}


class Place(Record):
    kind: str
    path: str
    fate: str
    advice: str = ""
    select: Callable[[str, list[str]], list[str]] | None = None  # of a folder's files, those that count; else all
    is_flat: bool = False  # folders in it are no part of it
    is_precious: Callable[[str, list[str]], str | None] | None = None  # an entry for which all of it must stay
    leaves: Callable[[list[str]], list[str]] | None = None  # entries that stay when the rest goes
    is_download: Callable[[str], bool] | None = None  # given one of its entries, each of which stands alone
    is_history: bool = False  # it cannot be had again, so no command that deletes it is suggested
    least_bytes: int = 1
    host: str = ""  # it is in use while this host runs; with `select`, unless that host's sessions are known
    worktree: str = ""  # it is in use for as long as this is
    command: str = ""  # the tool's own

    @property
    def loses_its_folders(self) -> bool:
        return not self.select or bool(self.worktree)


def cache_folders() -> tuple[str, ...]:
    home = settings.user_home()
    return tuple(dict.fromkeys((settings.XDG_CACHE_HOME.given() or f"{home}/.cache", f"{home}/Library/Caches")))


def temp_folders() -> tuple[str, ...]:
    return tuple(dict.fromkeys((*settings.temp_roots(), settings.temp_folder())))


def known_places() -> Iterator[Place]:
    for host in ALL_HOSTS:
        yield from _places_of(host)
    yield from _package_caches()
    for temp in temp_folders():
        advice = "a program unpacks them again at each start"
        yield Place("unpacked libraries", temp, REBUILDS, advice, contents.unpacked_libraries, is_flat=True)
        for name in (name for name in names_in(temp) if _is_throwaway_profile(temp, name)):
            advice = "a browser that was driven by a program left it"
            yield Place("browser profile", f"{temp}/{name}", CHOSEN, advice, is_precious=contents.work_in)


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder) if folder.startswith("/") and answers(folder) else []
    except OSError:
        return []


def _package_caches() -> Iterator[Place]:
    home = settings.user_home()
    data = settings.XDG_DATA_HOME.given() or f"{home}/.local/share"
    cache = Place("package cache", "", REBUILDS, "the tool downloads what it needs again")
    yield cache._replace(path=f"{home}/.npm/_cacache", command="npm cache clean --force")
    yield cache._replace(path=f"{home}/.npm/_npx", is_precious=contents.repository_in, is_download=os.path.isdir)
    for path in (f"{data}/pnpm/store", *(f"{home}/{name}" for name in contents.STORES_AT_HOME)):
        yield cache._replace(path=path)
    browsers = cache._replace(fate=CHOSEN, advice="browsers come back only by `playwright install` or the like")
    for folder in cache_folders():
        yield from (cache._replace(path=f"{folder}/{name}", command=own) for name, own in _TOOLS_CACHES.items())
        for name, is_download in contents.BROWSER_DOWNLOADS.items():
            yield browsers._replace(path=f"{folder}/{name}", is_precious=contents.login_in, is_download=is_download)


def _is_throwaway_profile(temp: str, name: str) -> bool:
    if name.startswith(_LIGHTHOUSE) and answers(f"{temp}/{name}"):
        return any(os.path.lexists(f"{temp}/{name}/{file}") for file in _LIGHTHOUSE_FILES)
    return name.startswith(_BROWSER_PROFILES)


def _places_of(host: Host) -> Iterator[Place]:
    own, folders, name = (host.folder(),), host.folders, host.name
    logs = Place("debug logs", "", EXPIRES, "", contents.logs, is_precious=contents.repository_in)
    history = Place("", "", CHOSEN, is_history=True, host=name)
    transcripts = history._replace(kind="transcripts", advice="those sessions could not be resumed")
    snapshots = history._replace(kind=f"{host.title} snapshots", advice="they are its undo history")
    scrap = Place(f"{host.title} leftovers", "", REBUILDS, "work that was interrupted left them")
    large = Place("", "", SHOWN, least_bytes=LARGE_BYTES)
    rules = (
        (own, [folders.logs], logs),
        (cache_folders(), [folders.mcp_logs], logs._replace(kind="MCP logs")),
        (
            temp_folders(),
            [folders.task_output.format(uid=os.getuid())],
            logs._replace(kind="task output", select=contents.task_output, host=name, is_precious=None),
        ),
        (own, [folders.transcripts, folders.archive], transcripts._replace(select=contents.transcripts)),
        (own, [folders.snapshots], snapshots),
        (own, folders.git_packs, scrap._replace(select=contents.unfinished_packs, is_flat=True)),
        (own, folders.scraps, scrap),
        (own, folders.versions, large._replace(kind="installed versions", advice=f"{host.title} may still use any")),
        (own, [folders.own_worktrees], large._replace(kind="worktrees", command="heimdall-cleanup --all-repos")),
    )
    taken: list[str] = []
    for bases, patterns, place in rules:
        paths = [path for base in bases for pattern in filter(None, patterns) for path in _expand(base, pattern)]
        # A leftover may lie where versions do.
        paths = [path for path in paths if not any(is_within(path, leftover) for leftover in taken)]
        taken += paths if place is scrap else []
        yield from (place._replace(path=path) for path in paths)


def _expand(base: str, pattern: str) -> list[str]:
    """A closing `*` in a name stands for any ending. No symlink on the way is followed."""
    paths = [base]
    for name in pattern.split("/"):
        if name.endswith("*"):
            paths = [f"{path}/{entry}" for path in paths for entry in names_in(path) if entry.startswith(name[:-1])]
        else:
            paths = [f"{path}/{name}" for path in paths]
        paths = [path for path in paths if answers(path) and not os.path.islink(path)]
    return paths
