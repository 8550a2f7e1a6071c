"""The protect list, asked about a real path and about each name by which that was reached."""

import os

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.health.protect import ProtectList, read_protect_list
from heimdall.system.mounts import answers


class Protection(ProtectList):
    """Rules see real paths, and `.cache/uv` matches none of those where `~/.cache` is a symlink."""

    def __init__(self) -> None:
        vars(self).update(vars(read_protect_list()))
        self._links: dict[str, str] = {}  # the real path of each folder that is named through a symlink
        self._config = _config_paths()
        # No walk reaches the usual place, and one that must ask about every file is slower.
        self._may_meet_config = any(os.path.dirname(path) != _usual_home() for path in self._config)
        if self:
            self.know_as(*_named_folders())

    def __bool__(self) -> bool:
        return self._may_meet_config or super().__bool__()

    def know_as(self, *folders: str) -> None:
        for folder in map(os.path.normpath, folders) if self else ():
            real = os.path.realpath(folder) if folder.startswith("/") and answers(folder) else folder
            if folder not in (real, *self._spellings(real)):
                self._links[folder] = real

    def objection(self, *paths: str) -> str | None:
        if not self._config.isdisjoint(paths):
            return "it is Heimdall's config.toml"
        return super().objection(*paths, *(self._spellings(*paths) if self._links else ()))

    def _spellings(self, *paths: str) -> list[str]:
        links = self._links.items()
        return [named + path[len(real) :] for named, real in links for path in paths if is_within(path, real)]


def _usual_home() -> str:
    return os.path.realpath(settings.user_home()) + settings.HOME.default.removeprefix("~")


def _config_paths() -> set[str]:
    """Where `config.toml` really is: both ends, if it is a link."""
    config = settings.config_file()
    if not config or config.is_out_of_reach:
        return set()
    folder, name = os.path.split(config.path)
    return {os.path.join(os.path.realpath(folder), name), os.path.realpath(config.path)}


def _named_folders() -> list[str]:
    from heimdall.known.hosts import ALL_HOSTS

    own = (settings.HOME, settings.CC_VERSIONS, settings.KEEPER_DIR)
    hosts = (host.folder() for host in ALL_HOSTS)
    return [settings.user_home(), *(variable.get() for variable in own), *settings.temp_roots(), *hosts]
