"""Finding what there is no rule for: whatever else lies under the hosts' folders, the caches and the temp folders."""

from __future__ import annotations

import os
import stat

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.known.hosts import ALL_HOSTS
from heimdall.reclaim.piles import contents
from heimdall.reclaim.piles.places import CHOSEN, LARGE_BYTES, SHOWN, Place, cache_folders, names_in, temp_folders
from heimdall.system.mounts import answers, mounts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_UNKNOWN = "Heimdall has no rule for it, so look before you free it"
_BESIDE_A_DATABASE = ("-wal", "-shm", "-journal")
_DATABASES = (".db", ".sqlite", ".sqlite3")


class Discovery:
    def __init__(self, places: dict[str, Place], uid: int) -> None:
        self._places, self._uid = places, uid
        self._hosts = {path: host.name for host in ALL_HOSTS if (path := _real(host.folder()))}
        home = settings.user_home()
        self._never = set(filter(None, map(_real, (home, settings.HOME.get())))) | {m.point for m in mounts()}
        others = filter(None, map(_real, (*cache_folders(), f"{home}/.npm", *temp_folders())))
        # A variable that names the home folder, or one above it, must not make all of that a candidate.
        self.roots = [root for root in dict.fromkeys((*self._hosts, *others)) if root not in ("/", _real(home))]
        self._above = {above for path in (*places, *self._never, *self.roots) for above in _folders_above(path)}

    def entries(self, folder: str) -> Iterator[tuple[str, str, os.stat_result]]:
        """The folder, path and state of each. A folder that holds a known place is looked at entry by entry."""
        names = names_in(folder)
        if (flat := self._places.get(folder)) and flat.select:
            if not flat.is_flat:
                return
            names = list(set(names).difference(flat.select(folder, names)))
        elif flat:
            return
        for path in (f"{folder}/{name}" for name in names):
            if path in self._never or path in self.roots:
                continue
            try:
                info = os.lstat(path)
            except OSError:
                continue
            if info.st_uid != self._uid or not (stat.S_ISDIR(info.st_mode) or stat.S_ISREG(info.st_mode)):
                continue
            if path in self._above or path in self._places:
                yield from self.entries(path)
            else:
                yield folder, path, info

    def place_at(self, path: str) -> Place:
        host = next((name for folder, name in self._hosts.items() if is_within(path, folder)), "")
        leaves = contents.credentials_settings_and_notes if host else contents.credentials
        place = Place("large", path, CHOSEN, _UNKNOWN, None, False, contents.profile_in, leaves, is_history=True)
        names = path.split("/")
        if path.endswith(_BESIDE_A_DATABASE):
            place = place._replace(
                fate=SHOWN, advice="it is part of a database, and shrinks when its program closes that"
            )
        elif leaves(names[-3:] if host else names[-1:]):
            place = place._replace(fate=SHOWN, advice="it holds settings, notes or credentials")
        return place._replace(least_bytes=LARGE_BYTES, host=host if path.endswith(_DATABASES) else "")


def _real(path: str) -> str | None:
    return os.path.realpath(path) if path.startswith("/") and answers(path) and os.path.isdir(path) else None


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
