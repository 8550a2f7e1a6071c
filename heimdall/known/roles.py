"""What a process is for, judged by what it runs. To recognise another program, add a row to SIGNATURES."""

from heimdall.base.record import Record
from heimdall.known.commands import (
    CONTAINER_PROGRAMS,
    PACKAGE_RUNNERS,
    SHELLS,
    Command,
    Reading,
    read_options,
    started_command,
)
from heimdall.known.hosts import ALL_HOSTS, agent_name
from heimdall.logs.debug import debug, enabled

MCP, HEADLESS_BROWSER, TEST_WORKER = "MCP server", "headless browser", "test worker"
BROWSER, SHARED, DAEMON, LANGUAGE_SERVER = "browser", "shared program", "host's own daemon", "language server"
GO_BETWEEN, WORK = "go-between", "someone's work"
# By its arguments. It is a helper only where it is also attached as one, so a process's streams have the last word.
STDIO_SERVER = "stdio server"
CONTAINER = "container's client"  # that feeds the container from its stdin
HELPERS = (MCP, HEADLESS_BROWSER, TEST_WORKER)  # useless without their agent
SERVERS = (MCP, STDIO_SERVER)
SERVING_OTHERS = (SHARED, DAEMON, BROWSER)  # and not only the job or session that they run under

_BROWSERS = r"(google[ -])?chrom(e|ium)([ -].*)?|firefox(-.*)?|(ms|microsoft[ -])edge.*|brave(.browser)?|minibrowser"
_WORK_WORDS = "test|tests|train|training|eval|bench|benchmark|deploy|build|install|setup|client|migrate|fuzz"
# A program, and perhaps its script. After an option, the next word could be that option's value.
_BEFORE_VERB = r"^\S+( [^-\s]\S*)?"
_MAX_LINE = 2000


class Signature(Record):
    """Both patterns ignore case. `name` must match all of `program_name`, and `line` any part of the command."""

    role: str
    name: str
    line: str = ""


def _any_of(*names: str) -> str:
    return "|".join(names).replace(".", r"\.")


_HOSTS = [host.signature for host in ALL_HOSTS]
_DAEMON_VERBS = _any_of(*(verb for host in _HOSTS for verb in host.daemon_verbs))
_DAEMON_OPTIONS = _any_of(*(option for host in _HOSTS for option in host.daemon_options))
_SERVERS = [(_any_of(*host.programs), _any_of(*host.server_verbs)) for host in _HOSTS if host.server_verbs]

# The first match wins, so what must be spared comes first.
SIGNATURES = (
    Signature(SHARED, r"tmux:?|screen|zellij|dtach|abduco|byobu|wezterm.*|mosh-server|ttyd"),
    Signature(SHARED, r"sshd?:?|sshd-session:?|autossh|ssh-agent|gpg-agent|dirmngr|keyboxd|dbus-daemon"),
    Signature(SHARED, r"[gnm]?vim?(\.\w+)?|neovide|emacs.*|nano|hx|helix|kak|zed(-.*)?|sublime_text|electron"),
    Signature(SHARED, r"code(-(insiders|oss|server|tunnel))?|codium|cursor|windsurf|idea(\.sh)?|pycharm.*"),
    Signature(SHARED, r"(code|cursor|windsurf) helper.*"),
    Signature(SHARED, r".*", r"^(\S+ )?\S*(/\.?(vscode|vscodium|cursor|windsurf|openvscode|code)-server|/JetBrains/)"),
    Signature(LANGUAGE_SERVER, r"gopls|clangd|rust-analyzer|pylsp|tsserver(\.js)?|.*lang(uage)?-?server.*"),
    Signature(LANGUAGE_SERVER, r".*", r"^\S*java .*\borg\.eclipse\.jdt\.ls\b"),
    Signature(DAEMON, r".*", rf"^\S+( \S+)? ({_DAEMON_VERBS})\b| ({_DAEMON_OPTIONS})\b"),
    *(Signature(DAEMON, programs, rf" ({verbs})\b") for programs, verbs in _SERVERS),
    Signature(HEADLESS_BROWSER, r"(chrome-)?headless[-_]shell|(chrome|gecko|msedge)driver"),
    Signature(HEADLESS_BROWSER, _BROWSERS, r" --?headless([= ]|$)"),
    Signature(BROWSER, _BROWSERS),
    Signature(TEST_WORKER, r"\(vitest\)?|\[pytest-xdist|jest-worker|tinypool|vitest-worker"),
    Signature(TEST_WORKER, r"vitest", r"^vitest( \d+)?$|/vitest/dist/workers/"),
    Signature(TEST_WORKER, r"playwright", r"/playwright/lib/(common/process|worker/\w+)\.js"),
    Signature(TEST_WORKER, r"python.*", r"^\S+ -u( -B)? -c import sys;exec\(eval\(sys\.stdin\.readline\(\)\)\)$"),
    Signature(WORK, rf"(.*[-_])?({_WORK_WORDS})([-_].*)?\.(py|[cm]?js|ts)"),
    Signature(WORK, r"g?make|just|task|cargo|go|gradlew?|mvnw?|bazel|ninja|tox|nox|turbo|nx|pip[\d.]*|git|rg|grep"),
    Signature(WORK, rf"(\w+\.)*({_WORK_WORDS})s?[-_.](.*[-_.])?mcp([-_.].*)?"),
    Signature(MCP, r"@?modelcontextprotocol[/.].*|(.*[-_./@])?mcp[-_.]?server([-_.].*)?(?<!\.sh)"),
    Signature(MCP, r"(.*[-_./@])?(fast)?mcp|(.*-)?mcp\.(py|[cm]?js|ts)|([^.]*[-/@])?mcp[-/][^.]*(\.[cm]?js)?"),
    Signature(MCP, r"serena.*|playwright(-core)?|@playwright/test", rf"{_BEFORE_VERB} (start-|run-)mcp-server\b"),
    Signature(MCP, _any_of("heimdall-memory", "memory_agent.py"), rf"{_BEFORE_VERB} mcp$"),
    Signature(GO_BETWEEN, _any_of(*PACKAGE_RUNNERS)),
    # Not every wrapper: xargs, watch and the like have more work to start.
    Signature(GO_BETWEEN, r"env|nohup|setsid|timeout|xvfb(-run)?|sleep|cat|tail|tee"),
    Signature(GO_BETWEEN, r"vitest|jest(-cli)?|pytest|playwright(-core)?|@playwright/test|.*(wrapper|launcher).*"),
    Signature(GO_BETWEEN, rf"{_any_of(*sorted(SHELLS))}|node|python[\d.]*", r" -l?[ce] "),
)
# Every helper's command line has one of these. Loading `re` and the patterns takes as long as starting Python.
HELPER_WORDS = (
    *("mcp", "modelcontextprotocol", "headless", "driver", "playwright", "vitest", "jest-worker", "tinypool", "xdist"),
    *("sys.stdin.readline", "stdio", "acp"),
)
# And one of these is in that of any other server which can be a stray with no marker.
_SERVER_WORDS = ("server", "gopls", "clangd", "rust-analyzer", "pylsp", *CONTAINER_PROGRAMS)
_STDIO_OPTIONS = frozenset({"--mcp", "--stdio", "-stdio", "--transport=stdio", "--acp", "--experimental-acp"})
_SERVING_VERBS = frozenset({"serve", "server", "start", "run", "stdio", "gateway"})
_DRIVING_OPTIONS = ("--remote-debugging-", "--headless", "-juggler-pipe", "--marionette", "--inspector-pipe")
_SCRIPT_RUNNERS = frozenset({"npm", "pnpm", "yarn", "bun", "deno"})

# These run the package as a child, which is judged by itself.
_NPM_RUNNERS = frozenset({"npm", "npx", "npm-cli.js", "npx-cli.js", "pnpm", "pnpx", "yarn"})
_PLAIN_SCRIPTS = frozenset({"index", "cli", "main", "server", "__main__"})
_BUILD_FOLDERS = frozenset({"dist", "build", "src", "bin", "lib", "out", "."})
_signatures_by_name: dict[str, list[Signature]] = {}
_MOST_NAMES = 4096


def program_name(command: Command) -> str:
    """What a person would call it: the package for `npx pkg` or `node node_modules/pkg/index.js`, else the file."""
    if package := _package_to_run(command)[0]:
        return package[0] + package[1:].partition("@")[0].partition("==")[0]
    if command.interpreter == "java" and "-jar" in command.arguments[:-1]:
        return command.arguments[command.arguments.index("-jar") + 1].rpartition("/")[2]
    if command.module:
        return command.module
    folders = (command.script or "").split("/")[:-1]
    # A package's own script for other work is not what the package is for.
    is_in_package = command.interpreter != "python3" and command.runs.partition(".")[0] not in _WORK_WORDS.split("|")
    for depth in reversed(range(len(folders) - 1)) if is_in_package else ():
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


def _started_by_runner(command: Command) -> Reading | None:
    runner = command.runs.removesuffix("-cli.js")
    return started_command(runner, command.arguments) if runner in PACKAGE_RUNNERS else None


def _package_to_run(command: Command) -> tuple[str | None, bool]:
    """The package, if this is a package runner, and whether the command was read for sure."""
    started = _started_by_runner(command)
    if started is None:
        return None, command.is_sure
    word = "" if started.has_code else next(filter(None, started.operands), "")
    # Of a path, only the file says what it is.
    package = word if word.startswith(("@", "npm:@", "jsr:@")) else word.rpartition("/")[2]
    return package or None, command.is_sure and started.is_sure


def possible_helpers(argvs: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """A quick sieve that spares most commands the patterns."""
    return _holding_any(HELPER_WORDS, argvs)


def possible_servers(argvs: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    return _holding_any(_SERVER_WORDS, argvs)


def _holding_any(words: tuple[str, ...], argvs: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    all_text = " ".join(map(" ".join, argvs)).casefold()
    return {argv for word in words if word in all_text for argv in argvs if word in " ".join(argv).casefold()}


def everyday_name(command: Command) -> str:
    """For people: `bun run dev`, a container's image, or a jar."""
    words = command.argv[1:]
    if container := container_of(command):
        return container[1] or command.program
    if command.program in _SCRIPT_RUNNERS and words[:1] in (("run",), ("task",), ("start",), ("dev",)):
        return " ".join((command.program, *words[:2]))
    name = "python3 -" if command.script == "-" and command.interpreter == "python3" else program_name(command)
    return f"{name} mcp" if command.arguments[:1] == ("mcp",) else name


def container_of(command: Command) -> tuple[str, str] | None:
    """For `docker run -i` with no terminal, the program and the image. That is empty if an unknown option hides it."""
    verb = read_options("docker", command.arguments).operands if command.program in CONTAINER_PROGRAMS else ()
    verb = verb[1:] if verb[:1] == ("container",) else verb
    if verb[:1] != ("run",):
        return None
    options, operands, is_sure, _ = read_options("docker run", verb[1:])
    if options.keys().isdisjoint(("-i", "--interactive")) or options.keys() & {"-t", "--tty", "-d", "--detach"}:
        return None
    return command.program, operands[0] if operands and is_sure else ""


def is_work(command: Command) -> bool:
    return _matching_role(program_name(command)[:255], command) == WORK


def runs_a_package(command: Command) -> bool:
    return _package_to_run(command)[0] is not None


def is_driven_browser(command: Command) -> bool:
    return any(word.startswith(_DRIVING_OPTIONS) for word in command.argv)


def is_part_of_an_app(command: Command) -> bool:
    """An app that is built on Electron or Chromium, or the main program of a macOS one."""
    is_bundled = bool(command.argv) and ".app/Contents/MacOS/" in command.argv[0] and not command.interpreter
    return is_bundled or not {"--type=renderer", "--type=gpu-process", "--type=zygote"}.isdisjoint(command.argv)


def _role_by_arguments(command: Command) -> str | None:
    if container := container_of(command):
        words = container[1].lower().translate(str.maketrans("/_.:@", "-----")).split("-")
        return STDIO_SERVER if {"mcp", "modelcontextprotocol"}.intersection(words) else CONTAINER
    started = _started_by_runner(command)
    words = [*(started.operands[1:] if started else command.arguments), "-"]
    is_verb = words[0] in ("mcp", "mcp-server", "stdio") and (words[1] in _SERVING_VERBS or words[1].startswith("-"))
    if is_verb and agent_name(command):
        return MCP
    is_transport = "--transport" in words and words[words.index("--transport") + 1] == "stdio"
    return STDIO_SERVER if is_verb or is_transport or not _STDIO_OPTIONS.isdisjoint(words) else None


def role_of(command: Command) -> str | None:
    name = program_name(command)
    role = _matching_role(name[:255], command) or _role_by_arguments(command)
    role = STDIO_SERVER if role == LANGUAGE_SERVER and command.arguments[:1] == ("mcp",) else role
    is_guess = _rests_on_a_guess(role, command)
    role = None if role == WORK or is_guess else role
    if enabled():
        reason = f"an unknown option hides whether it runs {name}" if is_guess else f"it runs {name}"
        debug("health.role", program=command.program, decision=role or "none", reason=reason)
    return role


def _rests_on_a_guess(role: str | None, command: Command) -> bool:
    """Only for the roles that help to prove a stray. The others spare it, and for that a guess is enough."""
    return role in (*HELPERS, STDIO_SERVER, GO_BETWEEN) and not _package_to_run(command)[1]


def _matching_role(name: str, command: Command) -> str | None:
    import re

    line = " ".join(command.argv)[:_MAX_LINE]
    if name not in _signatures_by_name:
        if len(_signatures_by_name) >= _MOST_NAMES:
            _signatures_by_name.clear()
        _signatures_by_name[name] = [
            row for row in SIGNATURES if re.fullmatch(row.name, name, re.IGNORECASE | re.DOTALL)
        ]
    for signature in _signatures_by_name[name]:
        if not signature.line or re.search(signature.line, line, re.IGNORECASE):
            return signature.role
    return GO_BETWEEN if command.runs in _NPM_RUNNERS and _package_to_run(command)[0] else None
