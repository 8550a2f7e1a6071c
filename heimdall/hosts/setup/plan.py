"""The edits of one run, held in memory. Making a plan changes nothing."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from heimdall.base.files import read_bytes, upwards
from heimdall.hosts.setup.receipt import load_receipt

MAX_FILE_BYTES = 64 << 20


class CannotEdit(Exception):
    """A file cannot be changed without risk of loss. The message says why, as a clause that follows its name."""


@dataclass
class Draft:
    """One file as it is and as it will be. None is a file that does not exist."""

    path: str
    before: str | None
    text: str | None
    memos: dict[str, str]
    # All of the file is Heimdall's, so it needs neither a backup nor a diff.
    is_ours: bool = False


@dataclass(frozen=True)
class Refusal:
    path: str
    reason: str
    snippet: str


@dataclass
class Plan:
    drafts: dict[str, Draft] = field(default_factory=dict)
    refusals: list[Refusal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    steps_left: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._receipt = load_receipt()

    def changes(self) -> list[Draft]:
        return [draft for draft in self.drafts.values() if draft.text != draft.before]

    def memos_of(self, path: str) -> dict[str, str]:
        """What earlier installs noted of a file."""
        return self._receipt.memos.get(os.path.realpath(path), {})

    def edit(self, path: str, change: Callable[[Draft], str | None], snippet: str = "") -> None:
        """Let `change` work on the file's draft, whole or not at all. It may return a remark about the file."""
        # Keyed by the real path, because two hosts may share a file through a link.
        target = os.path.realpath(path)
        try:
            current = self.drafts.get(target) or self._open(path, target)
            draft = replace(current, memos=dict(current.memos))
            remark = change(draft)
            if draft.text == "" != current.text and target in self._receipt.created:
                draft.text = None
            if draft.text != current.text:
                _check_writable(target)
        except CannotEdit as problem:
            self.refusals.append(Refusal(path, str(problem), snippet))
            return
        self.drafts[target] = draft
        if remark:
            self.notes.append(f"{path} {remark}")

    def _open(self, path: str, target: str) -> Draft:
        text = read_text(path)
        return Draft(path, text, text, {} if text is None else dict(self.memos_of(target)))


def read_text(path: str) -> str | None:
    """The text, BOM and stray bytes included, so that it encodes back to the same file."""
    try:
        content = read_bytes(path, MAX_FILE_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise CannotEdit(f"cannot be read ({error.strerror})") from None
    if b"\0" in content:
        raise CannotEdit("is not UTF-8 text")
    return content.decode("utf-8", "surrogateescape")


def _check_writable(target: str) -> None:
    if os.path.exists(target):
        info = os.stat(target)
        if not info.st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
            raise CannotEdit("is read-only")
        if info.st_nlink > 1:
            raise CannotEdit("has a hard link, which replacing it would break")
    if folder := unwritable_folder(os.path.dirname(target)):
        raise CannotEdit(f"cannot be written, because {folder} is not a writable folder")


def unwritable_folder(folder: str) -> str | None:
    """What keeps files from being made in this folder: itself or, if it is missing, the nearest one above."""
    nearest = next(filter(os.path.lexists, upwards(folder)))
    return None if os.path.isdir(nearest) and os.access(nearest, os.W_OK) else nearest
