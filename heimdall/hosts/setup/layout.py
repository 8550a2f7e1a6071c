"""Where each host keeps its settings, for the user or for one project."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass

from heimdall import settings
from heimdall.base.files import working_folder
from heimdall.base.project import checkout_root
from heimdall.known.hosts import CLAUDE, CODEX, GEMINI, HOSTS, QWEN, Host


@dataclass(frozen=True)
class Layout:
    host: Host
    project: str | None = None

    @property
    def folder(self) -> str:
        return os.path.join(self.project, "." + self.host.name) if self.project else _user_folder(self.host)

    @property
    def hooks_file(self) -> str:
        return os.path.join(self.folder, "hooks.json" if self.host is CODEX else "settings.json")

    @property
    def mcp_file(self) -> str:
        if self.host is not CLAUDE:
            return os.path.join(self.folder, "config.toml") if self.host is CODEX else self.hooks_file
        if self.project:
            return os.path.join(self.project, ".mcp.json")
        return os.path.join(self.folder if settings.CLAUDE_CONFIG_DIR.given() else settings.user_home(), ".claude.json")

    @property
    def skills_folder(self) -> str:
        if self.host is CODEX:
            return os.path.join(self.project or settings.user_home(), ".agents", "skills")
        return os.path.join(self.folder, "skills")

    @property
    def reads_comments(self) -> bool:
        return self.host in (QWEN, GEMINI)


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


def _user_folder(host: Host) -> str:
    if host is GEMINI:
        return os.path.join(_absolute(settings.GEMINI_CLI_HOME.given() or settings.user_home()), ".gemini")
    override = {CLAUDE: settings.CLAUDE_CONFIG_DIR, QWEN: settings.QWEN_HOME, CODEX: settings.CODEX_HOME}[host]
    return _absolute(override.given() or os.path.join(settings.user_home(), "." + host.name))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))
