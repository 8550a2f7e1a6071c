"""What stays when the rest of a pile goes: credentials, and in a host's folder also settings and notes."""

import os
import re
import stat

from heimdall.base.units import MIB
from heimdall.known.hosts import ALL_HOSTS
from heimdall.reclaim.keys import has_name_of_a_key, is_code
from heimdall.reclaim.survey import NEVER_FOLDERS, NEVER_NAMES
from heimdall.settings import STORE_NAME

_Entries = dict[str, os.stat_result]

_MOST_BYTES = MIB  # Above this, a file that is merely named like settings or secrets is data.
_LOGIN_FILES = (".npmrc", ".yarnrc", ".pypirc")
_SECRET_HINTS = ("auth", "token", "secret", "cred", "passw", "key", *_LOGIN_FILES)
_SECRET_NAME = re.compile(r"(?<![a-z])(o?auth|token|secret|cred(ential)?|passw(or)?d|api[_-]?key)s?(?![a-z])")
_KEY_FOLDERS = NEVER_FOLDERS | {".ssh", ".gnupg", ".aws", ".kube", "credentials", "secrets"}
_NOTE_FOLDERS = {root.removesuffix("/*").rpartition("/")[2] for host in ALL_HOSTS for root in host.notes.roots}
_WRITTEN_BY_HAND = (".md", ".mdc", ".toml", ".yaml", ".yml", ".jsonc", ".ini", ".conf", ".cfg", ".rules")
# A program numbers what it piles up, by a date, a count or a hash. Its settings have a name of words.
_NAMED_IN_WORDS = re.compile(r"\D+\.json(\..+)?")
_SETTINGS = {name for host in ALL_HOSTS for name in (host.setup.hooks_file, host.setup.mcp_file)}


def credentials(entries: _Entries) -> list[str]:
    names = list(entries)
    text = "/".join(names).lower()
    is_worth_it = any(hint in text for hint in _SECRET_HINTS)
    secrets = [name for name in names if _is_secret(name.lower(), entries[name])] if is_worth_it else []
    return [*secrets, *(name for name in _KEY_FOLDERS | NEVER_NAMES if name in entries), *has_name_of_a_key(names)]


def notes(entries: _Entries) -> list[str]:
    return [name for name in (*_NOTE_FOLDERS, STORE_NAME) if name in entries]


def credentials_settings_and_notes(entries: _Entries) -> list[str]:
    if "SKILL.md" in entries:
        return list(entries)
    typed = [name for name in entries if name.endswith(_WRITTEN_BY_HAND) and not stat.S_ISDIR(entries[name].st_mode)]
    in_json = [name for name in entries if ".json" in name and _is_settings(name, entries[name])]
    return [*credentials(entries), *notes(entries), *typed, *in_json]


def _is_settings(name: str, info: os.stat_result) -> bool:
    return name in _SETTINGS or (_NAMED_IN_WORDS.fullmatch(name) is not None and _is_small_file(info))


def _is_secret(name: str, info: os.stat_result) -> bool:
    """Source code has files and folders called `auth` too."""
    if not (_SECRET_NAME.search(name) or name.startswith(_LOGIN_FILES)):
        return False
    if name[0] == "." or stat.S_ISDIR(info.st_mode):
        return name[0] == "."
    return name.endswith(".json") or "." not in name or (_is_small_file(info) and not is_code(name))


def _is_small_file(info: os.stat_result) -> bool:
    return not stat.S_ISDIR(info.st_mode) and info.st_size <= _MOST_BYTES
