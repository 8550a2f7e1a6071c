"""Telling a key or a file of secrets, by its name or by its content."""

import os
import re
import stat

from heimdall.base.files import read_bytes_or_none
from heimdall.reclaim.bulk import PYTHON_CODE, WEB_CODE

_ENDINGS = "env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|seed|tfstate|mobileprovision"
_NAME = re.compile(
    rf"^\.env(\.|$)|^id_(rsa|dsa|ecdsa|ed25519)\w*$|^\.(netrc|pgpass)$|(keypair|credentials|wallet)\.json$|\.({_ENDINGS})$"
)
_NAME_HINTS = (
    ".env",
    "id_",
    ".netrc",
    ".pgpass",
    "keypair",
    "credentials",
    "wallet",
    *f".{_ENDINGS}".replace("|", "|.").split("|"),
)
_CONTENT = re.compile(
    rb"PRIVATE KEY( BLOCK)?-----(\s|\\[rn])*[\w+/:-]{8}|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1\w{20}"
    rb"|\A(\xfe\xed\xfe\xed|\xce\xce\xce\xce)\0\0\0"  # Java key stores
    rb"|\A\x30\x82..\x02\x01[\0\3][\x30\x02]"  # PKCS #1, #8 and #12
    rb"|\A\s*\[(\s*\d{1,3}\s*,){31,63}\s*\d{1,3}\s*\]\s*\Z"  # a key as a JSON list of bytes
    rb'|"ciphertext"\s*:\s*"[0-9a-f]{32}',
    re.DOTALL,
)
_TOKEN = re.compile(
    rb"""(?i)((access|refresh|auth|oauth|id)[_-]?token|api[_-]?key|client[_-]?secret)["']?\s*[:=]\s*["']?[\w.+/~-]{16}"""
)
_MAX_BYTES = 32 << 10
# Most of what tools write. Code that handles keys quotes their markers, and reading it all would be slow.
_CODE = (
    *WEB_CODE,
    *PYTHON_CODE,
    *(".html", ".o", ".d", ".h", ".class", ".rmeta", "package.json", ".data.json", ".meta.json"),
)


def has_name_of_a_key(names: list[str]) -> list[str]:
    """Those that do. A folder may hold a great many, so a quick look at all of them comes first."""
    text = "/".join(names).lower() + "/"
    is_worth_it = any(hint in text for hint in _NAME_HINTS)
    return [name for name in names if _NAME.search(name.lower())] if is_worth_it else []


def is_key(path: str, info: os.stat_result) -> bool:
    return _has_mark(path, info, _CONTENT)


def is_key_or_token(path: str, info: os.stat_result) -> bool:
    return _has_mark(path, info, _CONTENT, _TOKEN)


def is_code(name: str) -> bool:
    return name.lower().endswith(_CODE)


def _has_mark(path: str, info: os.stat_result, *marks: re.Pattern[bytes]) -> bool:
    name = path.rpartition("/")[2].lower()
    if name.endswith(_CODE) or not stat.S_ISREG(info.st_mode):
        return False
    if _NAME.search(name):
        return True
    content = read_bytes_or_none(path, _MAX_BYTES) if 0 < info.st_size <= _MAX_BYTES else None
    return any(mark.search(content) for mark in marks) if content else False
