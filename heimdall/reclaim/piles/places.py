"""The places that there is a rule for, and what the rule says of each."""

from __future__ import annotations

import os
import re
from functools import partial

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.base.units import MIB
from heimdall.known.hosts import ALL_HOSTS, Host
from heimdall.reclaim.piles import contents, evidence, spared
from heimdall.reclaim.worktrees.listing import OWN_WORKTREE_DEPTH
from heimdall.system.mounts import answers
from heimdall.system.transcript_files import transcripts_among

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
# The tool's own command, and the names at the top of its cache.
_TOOLS_CACHES = {
    "pip": ("pip cache purge", r"http(-v\d+)?|wheels|selfcheck(\.json)?"),
    "uv": ("uv cache clean", r"CACHEDIR\.TAG|\.gitignore|\.lock|\.tmp\w+|[a-z-]+-v\d+"),
    "yarn": ("yarn cache clean", r"v\d+|\.tmp"),
    "go-build": ("go clean -cache", r"[0-9a-f]{2}|README|(trim|testexpire)\.txt|fuzz"),
}


class Place(Record):
    kind: str
    path: str
    fate: str
    advice: str = ""
    select: Callable[[str, list[str]], list[str]] | None = None  # of a folder's files, those that count; else all
    is_flat: bool = False  # folders in it are no part of it
    is_precious: Callable[[str, list[str]], str | None] | None = None  # an entry for which all of it must stay
    leaves: Callable[[dict[str, os.stat_result]], list[str]] | None = None  # entries that stay when the rest goes
    stands_alone: Callable[[str, list[str]], bool] | None = None  # whether a folder in it is judged as a whole
    skips: frozenset[str] = frozenset()  # folders in it that are counted elsewhere
    is_download: Callable[[str], bool] | None = None  # given one of its entries, each of which stands alone
    is_history: bool = False  # it cannot be had again, so no command that deletes it is suggested
    least_bytes: int = 1
    host: str = ""  # it is in use while this host runs
    sessions_of: str = ""  # it holds this host's sessions, and is in use while those that run are not known
    around: str = ""  # it is in use while a process works in this folder, of which it is a part
    worktree: str = ""  # it is in use for as long as this is
    command: str = ""  # the tool's own

    @property
    def loses_its_folders(self) -> bool:
        return not self.counts_each_file

    @property
    def counts_each_file(self) -> bool:
        return bool(self.select) and not self.worktree


def cache_folders() -> tuple[str, ...]:
    home = settings.user_home()
    return tuple(dict.fromkeys((settings.XDG_CACHE_HOME.given() or f"{home}/.cache", f"{home}/Library/Caches")))


def temp_folders() -> tuple[str, ...]:
    return tuple(dict.fromkeys((*settings.temp_roots(), settings.temp_folder())))


def shared_folders() -> tuple[str, ...]:
    """Where any program may leave things."""
    return (*cache_folders(), f"{settings.user_home()}/.npm", *temp_folders())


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
    browsers = cache._replace(fate=CHOSEN, advice="browsers come back only by `playwright install` or the like")
    yield cache._replace(path=f"{home}/.npm/_npx", is_precious=contents.repository_in, is_download=os.path.isdir)
    commands = {f"{home}/.npm/_cacache": "npm cache clean --force", f"{data}/pnpm/store": ""}
    commands |= {f"{home}/{name}": "" for name in contents.STORES_AT_HOME}
    for folder in cache_folders():
        for name, (command, layout) in _TOOLS_CACHES.items():
            if _is_only_for_caches(folder) or all(re.fullmatch(layout, one) for one in names_in(f"{folder}/{name}")):
                commands[f"{folder}/{name}"] = command
        for name, is_download in contents.BROWSER_DOWNLOADS.items():
            yield browsers._replace(path=f"{folder}/{name}", is_precious=contents.login_in, is_download=is_download)
    for path, command in commands.items():
        if not evidence.holds_a_project(path, names_in(path)):
            yield cache._replace(path=path, command=command)


def _is_only_for_caches(folder: str) -> bool:
    """A variable may name a folder in which people keep things too."""
    return "cache" in os.path.basename(folder.rstrip("/")).lower() and folder not in temp_folders()


def _is_throwaway_profile(temp: str, name: str) -> bool:
    if name.startswith(_LIGHTHOUSE) and answers(f"{temp}/{name}"):
        return any(os.path.lexists(f"{temp}/{name}/{file}") for file in _LIGHTHOUSE_FILES)
    return name.startswith(_BROWSER_PROFILES)


def _places_of(host: Host) -> Iterator[Place]:
    own, folders, name = (host.folder(),), host.folders, host.name
    logs = Place("debug logs", "", EXPIRES, "", contents.logs, is_precious=contents.repository_in)
    tasks = Place("task output", "", EXPIRES, "", contents.task_output, stands_alone=contents.is_an_agents_work)
    transcripts = Place("transcripts", "", CHOSEN, "those sessions could not be resumed", is_history=True)._replace(
        select=partial(transcripts_among, json_folder=folders.json_transcripts),
        leaves=spared.notes,
        stands_alone=contents.is_a_project,
    )
    snapshots = Place(f"{host.title} snapshots", "", CHOSEN, "they are its undo history", is_history=True, host=name)
    scrap = Place(f"{host.title} leftovers", "", REBUILDS, "work that was interrupted left them")
    large = Place("", "", SHOWN, least_bytes=LARGE_BYTES)
    task_output = folders.task_output.format(uid=os.getuid())
    # A host points its commands' TMPDIR there.
    temps = map(os.path.normpath, temp_folders())
    above_temp = [os.path.dirname(temp) for temp in temps if temp.endswith(f"/{task_output}")]
    rules = (
        (own, [folders.logs], logs),
        (cache_folders(), [folders.mcp_logs], logs._replace(kind="MCP logs")),
        ((*temp_folders(), *above_temp), [task_output], tasks._replace(sessions_of=name)),
        (own, [folders.transcripts, folders.archive], transcripts._replace(sessions_of=name)),
        (own, [folders.snapshots], snapshots),
        (own, folders.git_packs, scrap._replace(select=contents.unfinished_packs, is_flat=True)),
        (own, folders.versions, large._replace(kind="installed versions", advice=f"{host.title} may still use any")),
        (own, [folders.own_worktrees], large._replace(kind="worktrees", command="heimdall-cleanup --all-repos")),
    )
    scraps = list(_scraps_of(host))
    yield from (scrap._replace(path=path) for path in scraps)
    for bases, patterns, place in rules:
        paths = [path for base in bases for pattern in filter(None, patterns) for path in _expand(base, pattern)]
        # A leftover may lie where versions do.
        yield from (place._replace(path=path) for path in paths if not any(is_within(path, one) for one in scraps))
    if folders.own_worktrees:
        for folder in _expand(host.folder(), folders.own_worktrees):
            yield from _orphans_in(folder, OWN_WORKTREE_DEPTH)


def _scraps_of(host: Host) -> Iterator[str]:
    """Where only the start of a name tells them from what is installed, that is not enough."""
    record = host.folders.install_record and host.folder(host.folders.install_record)
    for pattern in host.folders.scraps:
        paths = _expand(host.folder(), pattern)
        yield from (path for path in paths if pattern.endswith("/*") or evidence.is_staging(path, record))


def _orphans_in(folder: str, depth: int) -> Iterator[Place]:
    for path in _expand(folder, "*") if depth else ():
        if not os.path.lexists(f"{path}/.git"):
            yield from _orphans_in(path, depth - 1)
        elif evidence.has_lost_its_repository(path):
            advice = "its repository was deleted or moved, so git cannot say what is unsaved in it"
            orphan = Place("orphaned worktree", path, CHOSEN, advice, is_history=True)
            yield orphan._replace(is_precious=contents.living_repository_in, leaves=spared.credentials)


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
