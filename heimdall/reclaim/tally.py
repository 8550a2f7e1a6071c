"""Adding files up to the space that deleting them would free."""

from __future__ import annotations

import os
from array import array
from operator import attrgetter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

BLOCK_BYTES = 512
_BLOCKS, _LINKS, _MTIME = attrgetter("st_blocks"), attrgetter("st_nlink"), attrgetter("st_mtime")
_INODE = attrgetter("st_ino")


def freed_by(info: os.stat_result) -> int:
    """The bytes that deleting this one name frees."""
    return info.st_blocks * BLOCK_BYTES if info.st_nlink == 1 else 0


class Tally:
    """A file with several names frees its space only when the last of them goes."""

    def __init__(self) -> None:
        self.files = self.blocks = 0
        self.newest = 0.0
        self.inodes = array("Q")
        self._linked: dict[tuple[int, int], list[int]] = {}  # its blocks, its names, and how many of those are here

    def add(self, infos: list[os.stat_result]) -> float:
        """Returns the time of the newest of these."""
        if not infos:
            return 0
        self.files += len(infos)
        self.inodes.fromlist(list(map(_INODE, infos)))
        newest: float = max(map(_MTIME, infos))
        self.newest = max(self.newest, newest)
        if max(map(_LINKS, infos)) > 1:
            for info in (info for info in infos if info.st_nlink > 1):
                self._linked.setdefault((info.st_dev, info.st_ino), [info.st_blocks, info.st_nlink, 0])[2] += 1
            infos = [info for info in infos if info.st_nlink == 1]
        self.blocks += sum(map(_BLOCKS, infos))
        return newest

    def absorb(self, other: Tally) -> None:
        self.files, self.blocks = self.files + other.files, self.blocks + other.blocks
        self.newest = max(self.newest, other.newest)
        self.inodes += other.inodes
        for inode, (blocks, names, here) in other._linked.items():
            self._linked.setdefault(inode, [blocks, names, 0])[2] += here

    def had_other_names(self, info: os.stat_result) -> bool:
        return (info.st_dev, info.st_ino) in self._linked

    @property
    def size_bytes(self) -> int:
        return (
            self.blocks + sum(blocks for blocks, names, here in self._linked.values() if here >= names)
        ) * BLOCK_BYTES

    @property
    def shared_bytes(self) -> int:
        return sum(blocks for blocks, names, here in self._linked.values() if here < names) * BLOCK_BYTES


def together(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.absorb(tally)
    return total
