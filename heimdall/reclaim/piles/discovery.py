"""Finding what there is no rule for: whatever else lies under the hosts' folders, the caches and the temp folders."""

from __future__ import annotations

import os
import stat

from heimdall import settings
from heimdall.base.files import SQLITE_SIDE_FILES, is_within, upwards
from heimdall.base.project import is_repository
from heimdall.known.hosts import ALL_HOSTS
from heimdall.reclaim.piles import contents, spared
from heimdall.reclaim.piles.evidence import is_a_checkout
from heimdall.reclaim.piles.places import CHOSEN, LARGE_BYTES, SHOWN, Place, names_in, shared_folders
from heimdall.system.mounts import answers, mounts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.reclaim.piles.walk import Ground

_UNKNOWN = "Heimdall has no rule for it, so look before you free it"
_DATABASES = (".db", ".sqlite", ".sqlite3")


class Discovery:
    def __init__(self, ground: Ground) -> None:
        self._places = places = ground.places
        self._uid, self._users = ground.survey.uid, ground.users
        self._hosts = {path: host for host in ALL_HOSTS if (path := _real(host.folder()))}
        home = settings.user_home()
        self._never = set(filter(None, map(_real, (home, settings.HOME.get())))) | {m.point for m in mounts()}
        ruled = [path for path, place in places.items() if not place.is_flat]
        # What lies in a place with a rule is judged with that place.
        shared = filter(None, map(_real, shared_folders()))
        others = (root for root in shared if not any(is_within(root, path) for path in ruled))
        # A variable that names the home folder, or one above it, must not make all of that a candidate.
        self.roots = [root for root in dict.fromkeys((*self._hosts, *others)) if root not in ("/", _real(home))]
        self._above = {
            above for path in (*places, *self._never, *self.roots) for above in upwards(os.path.dirname(path))
        }

    def entries(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        """A folder that holds a known place is looked at entry by entry, unless it is a repository."""
        names = names_in(folder)
        if flat := self._places.get(folder):
            if not (flat.is_flat and flat.select):
                return
            names = list(set(names).difference(flat.select(folder, names)))
        for path in (f"{folder}/{name}" for name in names):
            if path in self._never or path in self.roots:
                continue
            try:
                info = os.lstat(path)
            except OSError:
                continue
            if info.st_uid != self._uid or not (stat.S_ISDIR(info.st_mode) or stat.S_ISREG(info.st_mode)):
                continue
            if path in self._places or (path in self._above and not is_repository(names_in(path))):
                yield from self.entries(path)
            else:
                yield path, info

    def place_at(self, path: str, info: os.stat_result, inside: Place | None = None) -> Place:
        """`inside` is the place whose rule is not about it."""
        root = inside.path if inside else max((root for root in self.roots if is_within(path, root)), key=len)
        folder, first = os.path.dirname(path), f"{root}/{path[len(root) + 1 :].partition('/')[0]}"
        own, host = next(((own, host) for own, host in self._hosts.items() if is_within(path, own)), ("", None))
        leaves = spared.credentials_settings_and_notes if host else spared.credentials
        place = Place("large", path, CHOSEN, _UNKNOWN, None, False, contents.profile_in, leaves, is_history=True)
        place = place._replace(
            least_bytes=LARGE_BYTES,
            around="" if folder == root else folder if inside else first,
            sessions_of=inside.sessions_of if inside else "",
        )
        if host and path.endswith(_DATABASES):
            place = place._replace(host=host.name)
        elif host and self._users.are_sessions(names_in(path)):
            place = place._replace(sessions_of=host.name)
        if path in self._above:
            inner = (*(one for one in self._places if not self._places[one].is_flat), *self._never, *self.roots)
            place = place._replace(skips=frozenset(one for one in inner if is_within(one, path)))
        if host and path[len(own) + 1 :].partition("/")[0] in host.folders.authored:
            advice: str | None = f"it holds what was written or installed for {host.title}"
        elif leaves({os.path.basename(path): info}):
            advice = "it holds settings, notes or credentials"
        else:
            advice = self._why_only_shown(place, root)
        return place._replace(fate=SHOWN, advice=advice) if advice else place

    def _why_only_shown(self, place: Place, root: str) -> str | None:
        if place.path.endswith(SQLITE_SIDE_FILES):
            return "it is part of a database, and shrinks when its program closes that"
        # People keep a host's folder in git for the sake of its settings, which makes no project of the rest.
        if ".git" in place.path[len(root) :].split("/") or (root not in self._hosts and is_a_checkout(root)):
            return "it is part of a repository"
        if not all(one in self._places and self._places[one].worktree for one in place.skips):
            return "it is a repository that holds folders which are listed apart"
        return None


def _real(path: str) -> str | None:
    return os.path.realpath(path) if path.startswith("/") and answers(path) and os.path.isdir(path) else None
