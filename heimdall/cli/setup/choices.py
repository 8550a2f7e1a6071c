"""The words that `--host` and `--shell` take."""

from enum import StrEnum

from heimdall.known.hosts import HOSTS, NOTE_HOSTS

# mypy follows an enum only where its members are written out.
HostName = StrEnum("HostName", list(HOSTS))  # type: ignore[misc]
NoteHostName = StrEnum("NoteHostName", list(NOTE_HOSTS))  # type: ignore[misc]


class ShellName(StrEnum):
    bash = "bash"
    zsh = "zsh"
    fish = "fish"
