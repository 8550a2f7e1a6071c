"""Telling the entries of a folder apart by name: what a rule is about, and what cannot be had again."""

import os
import re

from heimdall.base.project import is_repository
from heimdall.known.hosts import SCRATCH_FOLDER, TASK_ENDING, TASKS_FOLDER
from heimdall.reclaim.keys import is_key
from heimdall.reclaim.piles.evidence import has_lost_its_repository

STORES_AT_HOME = ("Library/pnpm/store", ".bun/install/cache", ".cargo/registry", ".gradle/caches")
_LOGINS = frozenset({"Cookies", "Login Data", "Local State", "cookies.sqlite", "logins.json", "key4.db"})
_PROFILE_FILES = _LOGINS | {"Bookmarks", "Web Data", "Local Storage", "places.sqlite"}
_BROWSER = r"(chrom(e|ium|edriver)|firefox|webkit|ffmpeg|winldd|android)"
_PLAYWRIGHT_DOWNLOAD = rf"{_BROWSER}(?!.*(profile|user|data))[a-z\d_.-]*-\d{{1,5}}|\.links"
_PUPPETEER_DOWNLOAD = rf"{_BROWSER}(-headless-shell)?|\.metadata"
# A program that was compiled by Bun writes each native library that it holds to a new file.
_UNPACKED_LIBRARY = r"\.[0-9a-f]{8,16}-[0-9A-Fa-f]{8}\.(so|node|dylib)"


def logs(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.endswith((".log", ".txt", ".jsonl")) or ".log." in name]


def task_output(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.endswith(TASK_ENDING)] if folder.endswith(f"/{TASKS_FOLDER}") else []


def is_a_project(folder: str, names: list[str]) -> bool:
    return is_repository(names)


def is_an_agents_work(folder: str, names: list[str]) -> bool:
    """Scratchpads lie beside the tasks."""
    return os.path.dirname(folder).endswith(f"/{SCRATCH_FOLDER}") or is_repository(names)


def unfinished_packs(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(("tmp_pack_", "tmp_idx_", "tmp_rev_"))]


def unpacked_libraries(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name[0] == "." and re.fullmatch(_UNPACKED_LIBRARY, name)]


def repository_in(folder: str, names: list[str]) -> str | None:
    return ".git" if ".git" in names else None


def living_repository_in(folder: str, names: list[str]) -> str | None:
    return ".git" if ".git" in names and not has_lost_its_repository(folder) else profile_in(folder, names)


def work_in(folder: str, names: list[str]) -> str | None:
    keys = (name for name in names if is_key(path := f"{folder}/{name}", os.lstat(path)))
    return repository_in(folder, names) or next(keys, None)


def profile_in(folder: str, names: list[str]) -> str | None:
    return min(_LOGINS.intersection(names), default=None)


def login_in(folder: str, names: list[str]) -> str | None:
    return repository_in(folder, names) or min(_PROFILE_FILES.intersection(names), default=None)


def _is_playwright_download(entry: str) -> bool:
    """Playwright's MCP server keeps its logged-in profiles beside the browsers."""
    is_marked = os.path.isfile(f"{entry}/INSTALLATION_COMPLETE")
    return is_marked or re.fullmatch(_PLAYWRIGHT_DOWNLOAD, os.path.basename(entry)) is not None


def _is_puppeteer_download(entry: str) -> bool:
    return re.fullmatch(_PUPPETEER_DOWNLOAD, os.path.basename(entry)) is not None


BROWSER_DOWNLOADS = {"ms-playwright": _is_playwright_download, "puppeteer": _is_puppeteer_download}
