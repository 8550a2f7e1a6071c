"""What in a pile cannot be had again. Each function takes a path in the pile and says whether it is such a thing."""

import os
import re

from heimdall.reclaim.keys import is_key

_LOGINS = frozenset({"Cookies", "Login Data", "Local State", "cookies.sqlite", "logins.json", "key4.db"})
_PROFILE_FILES = _LOGINS | {"Bookmarks", "Web Data", "Local Storage", "places.sqlite"}
_BROWSER = r"(chrom(e|ium|edriver)|firefox|webkit|ffmpeg|winldd|android)"
_PLAYWRIGHT_DOWNLOAD = re.compile(rf"{_BROWSER}(?!.*(profile|user|data))[a-z\d_.-]*-\d{{1,5}}|\.links")
_PUPPETEER_DOWNLOAD = re.compile(rf"{_BROWSER}(-headless-shell)?|\.metadata")


def is_repository(path: str) -> bool:
    return path.endswith("/.git")


def is_work(path: str) -> bool:
    return is_repository(path) or is_key(path, os.lstat(path))


def is_login(path: str) -> bool:
    return is_repository(path) or os.path.basename(path) in _PROFILE_FILES


def is_playwright_download(entry: str) -> bool:
    """Playwright's MCP server keeps its logged-in profiles beside the browsers."""
    is_marked = os.path.isfile(f"{entry}/INSTALLATION_COMPLETE")
    return is_marked or _PLAYWRIGHT_DOWNLOAD.fullmatch(os.path.basename(entry)) is not None


def is_puppeteer_download(entry: str) -> bool:
    return _PUPPETEER_DOWNLOAD.fullmatch(os.path.basename(entry)) is not None
