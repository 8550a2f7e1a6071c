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
        return os.path.abspath(
            os.path.join(self.project, self.host.folder_name) if self.project else self.host.folder()
        )

    @property
    def hooks_file(self) -> str:
        return os.path.join(self.folder, self.host.setup.hooks_file)

    @property
    def mcp_file(self) -> str:
        setup = self.host.setup
        if setup.project_mcp_file and self.project:
            return os.path.join(self.project, setup.project_mcp_file)
        is_at_home = setup.project_mcp_file and not self.host.moved_folder()
        return os.path.join(settings.user_home() if is_at_home else self.folder, setup.mcp_file)

    @property
    def has_toml_servers(self) -> bool:
        return self.mcp_file.endswith(".toml")

    @property
    def skills_folder(self) -> str:
        if shared := self.host.setup.shared_skills:
            return os.path.join(self.project or settings.user_home(), shared)
        return os.path.join(self.folder, "skills")


def current_project() -> str | None:
    """The checkout around the working folder, or else that folder. The home folder's settings are the user's."""
    folder = working_folder()
    candidates = (checkout_root(folder), folder) if folder else ()
    return next((path for path in candidates if path and path != os.path.realpath(settings.user_home())), None)


def installed_hosts(project: str | None) -> list[Host]:
    """Those with a command on PATH or a settings folder."""
    return [
        host
        for host in HOSTS.values()
        if shutil.which(host.name) or any(os.path.isdir(Layout(host, scope).folder) for scope in (None, project))
    ]
