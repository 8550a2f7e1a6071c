"""What a process is for, judged by what it runs. To recognise another program, add a row to SIGNATURES."""

from __future__ import annotations

import re
from functools import lru_cache

from heimdall.base.record import Record
from heimdall.known.commands import Command

MCP, HEADLESS_BROWSER, TEST_WORKER = "MCP server", "headless browser", "test worker"
BROWSER, SHARED, DAEMON, LANGUAGE_SERVER = "browser", "shared program", "host's own daemon", "language server"
GO_BETWEEN, WORK = "go-between", "someone's work"
HELPERS = (MCP, HEADLESS_BROWSER, TEST_WORKER)  # useless without their agent

_BROWSERS = r"(google[ -])?chrom(e|ium)([ -].*)?|firefox(-.*)?|(ms|microsoft[ -])edge.*|brave(.browser)?|minibrowser"
_WORK_WORDS = r"tests?|train(ing)?|eval|bench(mark)?|deploy|build|install|setup|client|migrate|fuzz"
_MAX_LINE = 2000


class Signature(Record):
    """Both patterns ignore case. `name` must match all of `program_name`, and `line` any part of the command."""

    role: str
    name: str
    line: str = ""


# The first match wins, so what must be spared comes first.
SIGNATURES = (
    Signature(SHARED, r"tmux:?|screen|zellij|dtach|abduco|byobu|wezterm.*|mosh-server|ttyd"),
    Signature(SHARED, r"sshd?:?|sshd-session:?|autossh|ssh-agent|gpg-agent|dirmngr|keyboxd|dbus-daemon"),
    Signature(SHARED, r"[gnm]?vim?(\.\w+)?|neovide|emacs.*|nano|hx|helix|kak|zed(-.*)?|sublime_text|electron"),
    Signature(SHARED, r"code(-(insiders|oss|server|tunnel))?|codium|cursor|windsurf|idea(\.sh)?|pycharm.*"),
    Signature(SHARED, r"(code|cursor|windsurf) helper.*"),
    Signature(SHARED, r".*", r"^(\S+ )?\S*(/\.?(vscode|vscodium|cursor|windsurf|openvscode|code)-server|/JetBrains/)"),
    Signature(LANGUAGE_SERVER, r"gopls|clangd|rust-analyzer|pylsp|tsserver(\.js)?|.*lang(uage)?-?server.*"),
    Signature(DAEMON, r".*", r"^\S+( \S+)? (daemon run|app-server|remote-control)\b| --bg-pty-host\b"),
    Signature(DAEMON, r"\.?opencode", r" (serve|web)\b"),
    Signature(HEADLESS_BROWSER, r"(chrome-)?headless[-_]shell|(chrome|gecko|msedge)driver"),
    Signature(HEADLESS_BROWSER, _BROWSERS, r" --?headless\b"),
    Signature(BROWSER, _BROWSERS),
    Signature(TEST_WORKER, r"\(vitest\)?|\[pytest-xdist|jest-worker|tinypool|vitest-worker"),
    Signature(TEST_WORKER, r"vitest", r"^vitest( \d+)?$|/vitest/dist/workers/"),
    Signature(TEST_WORKER, r"playwright", r"/playwright/lib/(common/process|worker/\w+)\.js"),
    Signature(TEST_WORKER, r"python.*", r"^\S+ -u( -B)? -c import sys;exec\(eval\(sys\.stdin\.readline\(\)\)\)$"),
    Signature(WORK, rf"(.*[-_])?({_WORK_WORDS})([-_].*)?\.(py|[cm]?js|ts)"),
    Signature(MCP, r"@?modelcontextprotocol[/.].*|(.*[-_./@])?mcp[-_.]?server([-_.].*)?(?<!\.sh)"),
    Signature(MCP, r"(.*[-_./@])?(fast)?mcp|(.*-)?mcp\.(py|[cm]?js|ts)|([^.]*[-/@])?mcp[-/][^.]*(\.[cm]?js)?"),
    Signature(MCP, r".*", r"^\S+( \S+)? (start-|run-)mcp-server\b"),
    Signature(MCP, r"heimdall-memory|memory_agent\.py|claude", r"^\S+( \S+)? mcp( serve)?$"),
    Signature(
        GO_BETWEEN, r"np[mx]|pnp[mx]|yarn|bunx?|uvx?|pipx|env|nohup|setsid|timeout|xvfb(-run)?|sleep|cat|tail|tee"
    ),
    Signature(GO_BETWEEN, r"vitest|jest(-cli)?|pytest|playwright(-core)?|@playwright/test|.*(wrapper|launcher).*"),
    Signature(GO_BETWEEN, r"(ba|da|z)?sh|node|python[\d.]*", r" -l?[ce] "),
)

_PACKAGE_RUNNERS = frozenset({"npx", "uvx", "bunx", "pnpx", "npx-cli.js"})
_RUNNER_VERBS = {
    "npm": ("exec", "x"),
    "pnpm": ("dlx", "exec"),
    "yarn": ("dlx",),
    "pipx": ("run",),
    "uv": ("tool", "run"),
}
# These run the package as a child, which is judged by itself.
_NPM_RUNNERS = frozenset({"npm", "npx", "npm-cli.js", "npx-cli.js", "pnpm", "pnpx", "yarn"})
_VALUED_OPTIONS = frozenset({"--from", "--with", "--python", "--directory", "--project", "--package", "-p", "--spec"})
_PLAIN_SCRIPTS = frozenset({"index", "cli", "main", "server", "__main__"})
_BUILD_FOLDERS = frozenset({"dist", "build", "src", "bin", "lib", "out", "."})


def program_name(command: Command) -> str:
    """What a person would call it: the package for `npx pkg` or `node node_modules/pkg/index.js`, else the file."""
    if package := _package_to_run(command):
        return package[0] + package[1:].partition("@")[0].partition("==")[0]
    if command.module:
        return command.module
    folders = (command.script or "").split("/")[:-1]
    for depth in reversed(range(len(folders) - 1)):
        if folders[depth].startswith("@"):
            return f"{folders[depth]}/{folders[depth + 1]}"
        if folders[depth] == "node_modules":
            return command.runs if folders[depth + 1] == ".bin" else folders[depth + 1]
    if command.runs.partition(".")[0] in _PLAIN_SCRIPTS:
        project = next((name for name in reversed(folders) if name not in _BUILD_FOLDERS), "")
        # Any project has a main.py, so the folder must say that it is a server.
        if "mcp" in project.lower() and (command.runs.startswith(("server", "index")) or "server" in project.lower()):
            return project
    return command.runs


def _package_to_run(command: Command) -> str | None:
    verbs = _RUNNER_VERBS.get(command.runs.removesuffix("-cli.js"), ())
    words = iter(command.arguments)
    has_verb = command.runs in _PACKAGE_RUNNERS
    for word in words if has_verb or verbs else ():
        if word in _VALUED_OPTIONS:
            next(words, None)
        elif word in verbs:
            has_verb = True
        elif word and not word.startswith("-"):
            return (word.rpartition("/")[2] if word[0] in "./" else word) or None if has_verb else None
    return None


@lru_cache(maxsize=4096)
def _signatures_named(name: str) -> list[Signature]:
    return [signature for signature in SIGNATURES if re.fullmatch(signature.name, name, re.IGNORECASE | re.DOTALL)]


def role_of(command: Command) -> str | None:
    line = " ".join(command.argv)[:_MAX_LINE]
    for signature in _signatures_named(program_name(command)[:255]):
        if not signature.line or re.search(signature.line, line, re.IGNORECASE):
            return None if signature.role == WORK else signature.role
    return GO_BETWEEN if _package_to_run(command) and command.runs in _NPM_RUNNERS else None
