"""The words that `--host` and `--shell` take."""

from enum import StrEnum


class HostName(StrEnum):
    claude = "claude"
    qwen = "qwen"
    gemini = "gemini"
    codex = "codex"


class ShellName(StrEnum):
    bash = "bash"
    zsh = "zsh"
    fish = "fish"
