"""Where each host keeps its settings, for the user or for one project."""

import os
import shutil
from dataclasses import dataclass

from heimdall import settings
from heimdall.base.files import working_folder
from heimdall.base.project import checkout_root
from heimdall.known.hosts import HOSTS, Host


@dataclass(frozen=True)
class Layout:
    host: Host
    project: str | None = None

    @property
    def folder(self) -> str:
        host = self.host
        if self.project:
            return os.path.abspath(os.path.join(self.project, host.setup.project_folder or host.folder_name))
        own = host.setup.config_folder
        return os.path.abspath(os.path.join(config_home(), own) if own else host.folder())

    @property
    def hooks_file(self) -> str:
        return os.path.join(self.folder, self.host.setup.hooks_file)

    @property
    def has_plugin(self) -> bool:
        return self.hooks_file.endswith(".js")

    @property
    def mcp_file(self) -> str:
        return next(filter(os.path.exists, self.mcp_files), self.mcp_files[0])

    @property
    def mcp_files(self) -> list[str]:
        setup = self.host.setup
        if setup.project_mcp_file and self.project:
            return [os.path.join(self.project, setup.project_mcp_file)]
        is_at_home = setup.mcp_file_is_at_home and not self.host.moved_folder()
        folder = settings.user_home() if is_at_home else self.folder
        return [os.path.join(folder, name) for name in (setup.mcp_file, setup.other_mcp_file) if name]

    @property
    def has_toml_servers(self) -> bool:
        return self.mcp_file.endswith(".toml")

    @property
    def skills_folder(self) -> str:
        return self.below_home(self.host.setup.shared_skills) or os.path.join(self.folder, "skills")

    def below_home(self, name: str) -> str:
        """Or below the project. Empty for no name."""
        return name and os.path.join(self.project or settings.user_home(), name)


def config_home() -> str:
    return xdg_folder(settings.XDG_CONFIG_HOME, ".config")


def xdg_folder(variable: settings.Variable, default: str) -> str:
    return variable.given() if os.path.isabs(variable.given()) else os.path.join(settings.user_home(), default)


def current_project() -> str | None:
    """The checkout around the working folder, or else that folder. The home folder's settings are the user's."""
    folder = working_folder()
    candidates = (checkout_root(folder), folder) if folder else ()
    return next((path for path in candidates if path and path != os.path.realpath(settings.user_home())), None)


def installed_hosts(project: str | None) -> list[Host]:
    """Those with a command on PATH or a folder. One that is not named after the host, as `.github`, shows nothing."""

    def folders(host: Host) -> list[str]:
        found = [host.folder(), Layout(host).folder]
        is_telling = host.setup.project_folder in ("", f".{host.name}")
        return [*found, Layout(host, project).folder] if is_telling else found

    return [host for host in HOSTS.values() if shutil.which(host.name) or any(map(os.path.isdir, folders(host)))]
