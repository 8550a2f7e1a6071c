"""How full the volumes that matter are."""

import os

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.units import percent
from heimdall.system import IS_MACOS, wsl
from heimdall.system.mounts import answers, mount_of, mounts

MACOS_DATA_VOLUME = "/System/Volumes/Data"


class Volume(Record):
    """The figures are None when the volume did not answer."""

    path: str
    total_bytes: int | None = None
    free_bytes: int | None = None
    used_pct: int | None = None
    inodes_used_pct: int | None = None

    @property
    def fullest_pct(self) -> int:
        return max(self.used_pct or 0, self.inodes_used_pct or 0)


def read_volumes(*more: str) -> list[Volume]:
    """Those that hold `/`, the home folder, the temp folder and these paths, and on WSL the Windows drive."""
    paths = [MACOS_DATA_VOLUME if IS_MACOS else "/", settings.user_home(), settings.temp_folder(), *more]
    if not IS_MACOS and wsl.is_wsl() and (drive := wsl.windows_drive(mounts())):
        paths.append(drive)
    volumes = {volume.path: volume for path in paths if (volume := _read_volume(path))}
    return list(volumes.values())


def _read_volume(path: str) -> Volume | None:
    if not answers(path):
        return Volume(path)
    try:
        figures = os.statvfs(path)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except OSError:
        return Volume(path)
    mount = mount_of(os.path.realpath(path), mounts())
    point = mount.point if mount else path
    # Firmlinks put /Users and /private on the Data volume without a mount of their own.
    return volume_from(MACOS_DATA_VOLUME if IS_MACOS and point == "/" else point, figures, shared_container=IS_MACOS)


def volume_from(path: str, figures: os.statvfs_result, shared_container: bool) -> Volume | None:
    """None for what is never graded: a read-only image, which is always full, or a file system with no size."""
    if figures.f_flag & os.ST_RDONLY or not figures.f_blocks:
        return None
    if shared_container and figures.f_bavail > figures.f_blocks:
        return Volume(path)  # Before Python 3.13 the counts on macOS have 32 bits, and wrap on a huge volume.
    # APFS volumes share a container, so all that is not free is used. Elsewhere root's reserve is left out, as in df.
    used = figures.f_blocks - (figures.f_bavail if shared_container else figures.f_bfree)
    # btrfs reports no inodes, and WSL's Windows drives report more free ones than they have. APFS makes them as
    # needed, and its count of free ones wraps with some 400 GB free.
    counts_inodes = not shared_container and figures.f_ffree <= figures.f_files and figures.f_files > 0
    return Volume(
        path=path,
        total_bytes=figures.f_blocks * figures.f_frsize,
        free_bytes=figures.f_bavail * figures.f_frsize,
        used_pct=percent(used, used + figures.f_bavail),
        inodes_used_pct=percent(figures.f_files - figures.f_ffree, figures.f_files) if counts_inodes else None,
    )
