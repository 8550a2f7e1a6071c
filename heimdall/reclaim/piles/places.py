"""Where agents pile things up, and the command that would clear each place.

No place here holds memory notes, settings or credentials. The transcript folders also hold notes, so only their
transcripts are counted and named.
"""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.record import Record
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
    home, claude = settings.user_home(), settings.claude_folder()
    data = settings.XDG_DATA_HOME.given() or f"{home}/.local/share"
    codex, qwen = settings.CODEX_HOME.given() or f"{home}/.codex", settings.QWEN_HOME.given() or f"{home}/.qwen"
    gemini = f"{settings.GEMINI_CLI_HOME.given() or home}/.gemini"
    for logs in (f"{claude}/debug", f"{qwen}/debug", f"{codex}/log", f"{data}/opencode/log"):
        yield Place("debug logs", logs, _OLD_FILES)
    for transcripts in (f"{claude}/projects", f"{qwen}/projects", f"{codex}/sessions", f"{gemini}/tmp"):
        yield Place("transcripts", transcripts, _OLD_TRANSCRIPTS, ".jsonl")
    yield Place("OpenCode snapshots", f"{data}/opencode/snapshot", REMOVE)
    yield Place("package cache", f"{home}/.npm/_cacache", "npm cache clean --force")
    yield Place("package cache", f"{data}/pnpm/store", "pnpm store prune")
    yield Place("package cache", f"{home}/Library/pnpm/store", "pnpm store prune")
    for packages in (".npm/_npx", ".bun/install/cache", ".cargo/registry", ".gradle/caches"):
        yield Place("package cache", f"{home}/{packages}", REMOVE)
    for cache in (settings.XDG_CACHE_HOME.given() or f"{home}/.cache", f"{home}/Library/Caches"):
        yield Place("MCP logs", f"{cache}/claude-cli-nodejs", _OLD_FILES)
        yield Place("package cache", f"{cache}/pip", "pip cache purge")
        yield Place("package cache", f"{cache}/uv", "uv cache prune")
        yield Place("package cache", f"{cache}/yarn", "yarn cache clean")
        yield Place("package cache", f"{cache}/go-build", "go clean -cache")
        yield from (Place("package cache", f"{cache}/{name}", REMOVE) for name in ("ms-playwright", "puppeteer"))
    for temp in dict.fromkeys((*settings.temp_roots(), settings.temp_folder())):
        yield Place("task output", f"{temp}/claude-{os.getuid()}", _OLD_FILES)
        names = os.listdir(temp) if answers(temp) and os.path.isdir(temp) and os.access(temp, os.R_OK) else ()
        yield from (Place("browser profile", f"{temp}/{n}", REMOVE) for n in names if n.startswith(_BROWSER_PROFILES))
