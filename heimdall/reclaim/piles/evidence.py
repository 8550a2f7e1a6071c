"""Whether a folder is what its name says."""

import os
import re

from heimdall.base.files import read_bytes_or_none
from heimdall.base.project import git_folder, is_checkout
from heimdall.system.mounts import answers

_TIMESTAMP = re.compile(r"(?<!\d)\d{13}(?!\d)")
_MAX_RECORD_BYTES = 16 << 20


def holds_a_project(folder: str, names: list[str]) -> bool:
    """Tools keep clones in their caches too, but further down."""
    return ".git" in names or any(is_a_checkout(f"{folder}/{name}") for name in names)


def is_a_checkout(folder: str) -> bool:
    """One whose repository cannot be asked counts."""
    if not (answers(folder) and os.path.lexists(f"{folder}/.git")):
        return False
    return not answers(git_folder(folder)) or is_checkout(folder)


def is_staging(folder: str, install_record: str) -> bool:
    """A clone, or named for the millisecond of its making, and not where anything is said to be installed."""
    name = os.path.basename(folder)
    record = (read_bytes_or_none(install_record, _MAX_RECORD_BYTES) or b"") if install_record else b""
    is_installed = any(os.fsencode(f"/{name}{end}") in record for end in '/"')
    return not is_installed and bool(_TIMESTAMP.search(name) or os.path.isdir(f"{folder}/.git"))


def has_lost_its_repository(checkout: str) -> bool:
    """Whether its `.git` file names a folder that is not there."""
    git_dir = git_folder(checkout)
    try:
        if git_dir != f"{checkout}/.git" and answers(git_dir):
            os.lstat(git_dir)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
