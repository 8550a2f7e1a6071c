"""The volumes that are graded."""

from functools import partial

from heimdall.base.units import MIB, format_size
from heimdall.system import IS_MACOS
from heimdall.system.disks import read_volumes
from support.smoke import formats
from support.smoke.outcomes import Differs, Skipped, near


def checks(stage):
    def volume_at(path):
        return next(volume for volume in read_volumes(*stage.real_folders) if volume.path == path)

    volumes = read_volumes(*stage.real_folders)
    yield "volumes", partial(_found, volumes)
    for volume in volumes:
        read = partial(volume_at, volume.path)
        yield f"disk {volume.path}", partial(_bytes, stage, read)
        yield f"inodes {volume.path}", partial(_inodes, stage, read)


def _found(volumes):
    if not volumes:
        raise Differs("Heimdall grades no volume, not even that of this run's scratch folder")
    return ", ".join(volume.path for volume in volumes)


def _df(stage, read, option):
    if (volume := read()).total_bytes is None:
        raise Skipped("it does not answer")
    return formats.df(stage.tool("df", "-P", option, volume.path))


def _bytes(stage, read):
    def used_pct():
        total, used, free = _df(stage, read, "-k")
        # On APFS, df counts one volume as used, where Heimdall counts all of its container.
        return 100 * (1 - free / total if IS_MACOS else used / (used + free))

    near(stage, lambda: read().total_bytes, lambda: _df(stage, read, "-k")[0] * 1024, "df", MIB)
    near(stage, lambda: read().free_bytes, lambda: _df(stage, read, "-k")[2] * 1024, "df", 16 * MIB)
    used = near(stage, lambda: read().used_pct, used_pct, "df", 1, "{:.0f}% used".format)
    return f"{format_size(read().free_bytes)} free of {format_size(read().total_bytes)}, {used}"


def _inodes(stage, read):
    def used_pct():
        try:
            total, used, free = _df(stage, read, "-i")
        except AttributeError:  # As on a Windows drive, where the number used is negative.
            total = used = free = 0
        if not 0 <= free <= total > 0:
            raise Skipped("this file system has no fixed number")
        return 100 * used / total

    if IS_MACOS:
        raise Skipped("APFS has no fixed number")
    return near(stage, lambda: read().inodes_used_pct, used_pct, "df", 1, "{:.0f}% used".format)
