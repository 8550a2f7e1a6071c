"""Deleting and moving whole folders, in an order that is safe to interrupt at any point."""

import errno
import os
import shutil
import stat

from heimdall.base.errors import HeimdallError
from heimdall.logs.audit import AuditLog
from heimdall.reclaim.folders import open_folder
from heimdall.reclaim.plan import Item

PARTIAL = ".part"  # ends the name of a copy that is not whole


def take_folder(item: Item, audit: AuditLog) -> Item:
    delete_tree(item.path)
    audit.record("deleted", [item.audit_entry])
    return item


def delete_tree(path: str) -> None:
    if not os.path.lexists(path):
        return
    parent, name = os.path.split(path)
    folder = open_folder(parent)
    try:
        try:
            shutil.rmtree(name, dir_fd=folder)
        except PermissionError:
            # Some build tools make their output read-only.
            for _, _, _, descriptor in os.fwalk(name, dir_fd=folder):
                os.fchmod(descriptor, stat.S_IRWXU)
            shutil.rmtree(name, dir_fd=folder)
    except RecursionError:
        raise HeimdallError(f"{path} is nested too deeply; delete it by hand") from None
    finally:
        os.close(folder)


def rename_folder(source: str, target: str) -> bool:
    """One rename, never through a symlink or over anything but an empty folder. False across file systems."""
    old = open_folder(os.path.dirname(source))
    try:
        new = open_folder(os.path.dirname(target))
        try:
            os.rename(os.path.basename(source), os.path.basename(target), src_dir_fd=old, dst_dir_fd=new)
        finally:
            os.close(new)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return False
    finally:
        os.close(old)
    return True


def move_across(source: str, target: str) -> None:
    """To another file system. Under either name there is only ever a whole copy, and always at least one."""
    if not os.path.lexists(target):
        delete_tree(target + PARTIAL)
        try:
            shutil.copytree(source, target + PARTIAL, symlinks=True, copy_function=_copy_to_disk)
        except OSError as error:
            delete_tree(target + PARTIAL)
            cause = error.args[0][0][2] if isinstance(error, shutil.Error) else error.strerror
            raise HeimdallError(f"{source} could not be copied to another file system ({cause})") from None
        os.rename(target + PARTIAL, target)
    delete_tree(source + PARTIAL)
    os.rename(source, source + PARTIAL)
    delete_tree(source + PARTIAL)


def _copy_to_disk(source: str, target: str) -> None:
    shutil.copy2(source, target)
    with open(target, "rb") as copy:
        os.fsync(copy.fileno())
