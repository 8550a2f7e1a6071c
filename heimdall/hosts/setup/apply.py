"""Carrying a plan out: the only part of setup that writes."""

import hashlib
import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from heimdall import settings
from heimdall.base import git_files, project
from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import is_within, upwards, write_atomically
from heimdall.base.locks import FolderLock
from heimdall.hosts.setup.layout import current_project
from heimdall.hosts.setup.plan import CannotEdit, Draft, Plan, read_text
from heimdall.hosts.setup.receipt import Receipt, load_receipt, receipt_path, save_receipt

_WRITTEN = "written"


@dataclass(frozen=True)
class Outcome:
    draft: Draft
    backup: str | None = None
    failure: str | None = None


def apply_install(plan: Plan) -> list[Outcome]:
    with _one_at_a_time():
        # The receipt goes first, so that an install that is cut short can still be undone.
        receipt = load_receipt()
        for draft in plan.changes():
            target = os.path.realpath(draft.path)
            receipt.created.update(itertools.filterfalse(os.path.lexists, upwards(target)))
            receipt.memos[target] = draft.memos | ({} if draft.is_ours else {_WRITTEN: _digest(draft.text)})
        try:
            save_receipt(receipt)
        except OSError as error:
            raise HeimdallError(f"cannot write {receipt_path()} ({describe(error)}); nothing was changed") from None
        _hide_earlier_backups(plan)
        outcomes = [_carry_out(draft, _needs_backup(draft)) for draft in plan.changes()]
        for draft in (draft for draft in plan.changes() if draft.text is None):
            with suppress(OSError):
                _tidy(draft, receipt)
        return outcomes


def apply_uninstall(plan: Plan) -> list[Outcome]:
    with _one_at_a_time():
        receipt = load_receipt()
        outcomes = [_carry_out(draft, with_backup=False) for draft in plan.changes()]
        for outcome in outcomes:
            if not outcome.failure:
                with suppress(OSError):
                    _tidy(outcome.draft, receipt)
        _hide_earlier_backups(plan)
        git_files.remove_ignored_folder(_backups_folder())
        receipt.created = set(filter(os.path.lexists, receipt.created))
        receipt.memos = {path: memos for path, memos in receipt.memos.items() if os.path.lexists(path)}
        with suppress(OSError):
            save_receipt(receipt)
        return outcomes


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Locks the home folder itself, which leaves no file behind. Not every file system can."""
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(FolderLock(settings.user_home()))
        yield


def _needs_backup(draft: Draft) -> bool:
    """A file that is as the last install left it was backed up then."""
    return not draft.is_ours and draft.memos.get(_WRITTEN) != _digest(draft.before)


def _digest(text: str | None) -> str:
    return hashlib.sha256(_encode(text or "")).hexdigest()


def _carry_out(draft: Draft, with_backup: bool) -> Outcome:
    target = os.path.realpath(draft.path)
    backup = None
    try:
        current = read_text(draft.path)
        if current == draft.text:
            return Outcome(draft)
        if current != draft.before:
            return Outcome(draft, failure="changed after it was read; run again")
        if with_backup and current:
            backup = _back_up(draft.path, current)
        if draft.text is None:
            os.unlink(target)
        else:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            write_atomically(target, _encode(draft.text), 0o644 if draft.is_ours else 0o600)
    except CannotEdit as problem:
        return Outcome(draft, backup, str(problem))
    except OSError as error:
        return Outcome(draft, backup, f"could not be written ({error.strerror})")
    return Outcome(draft, backup)


def _backup_names(path: str) -> Iterator[str]:
    """The backups that exist, then the next free name."""
    for number in itertools.count(1):
        name = f"{path}.heimdall{f'.{number}' if number > 1 else ''}.bak"
        is_free = not os.path.lexists(name)
        yield name
        if is_free:
            return


def _backups_folder() -> str:
    return settings.home_path("backups")


def _private_place(path: str) -> str:
    """What a backup in Heimdall's own folder is named after."""
    path = os.path.abspath(path)
    return os.path.join(_backups_folder(), f"{_digest(path)[:12]}-{os.path.basename(path)}")


def _could_be_staged(path: str) -> bool:
    """A project that is no repository may become one."""
    folder, here = os.path.realpath(os.path.dirname(path)), current_project()
    is_in_project = here and is_within(folder, here) and not is_within(os.path.realpath(settings.user_home()), here)
    return bool(project.checkout_root(folder) or is_in_project)


def _hide_earlier_backups(plan: Plan) -> None:
    for draft in plan.drafts.values():
        *earlier, _ = _backup_names(draft.path)
        for name in earlier:
            if not os.path.islink(name):
                git_files.exclude(name)


def _back_up(path: str, text: str) -> str:
    """Settings may hold keys, so a backup lies beside its file only where git cannot stage it."""
    if _could_be_staged(path):
        path = _private_place(path)
        git_files.make_ignored_folder(_backups_folder())
    *earlier, free = _backup_names(path)
    if same := next((name for name in earlier if _holds(name, text)), None):
        return same
    write_atomically(free, _encode(text))
    return free


def _tidy(draft: Draft, receipt: Receipt) -> None:
    """Remove a backup that now equals its file, and the folders that install made once they are empty."""
    path = os.path.realpath(draft.path)
    receipt.memos[path] = {name: text for name, text in draft.memos.items() if name != _WRITTEN}
    if draft.text is not None:
        for name in [*_backup_names(draft.path), *_backup_names(_private_place(draft.path))]:
            if _holds(name, draft.text) and not os.path.samefile(name, path):
                os.unlink(name)
        return
    while (path := os.path.dirname(path)) in receipt.created:
        os.rmdir(path)


def _holds(path: str, text: str) -> bool:
    try:
        return read_text(path) == text
    except CannotEdit:
        return False


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
