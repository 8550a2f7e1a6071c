"""Whether a shell command line builds, tests or starts another agent without going through `heimdall-gate run`."""

from __future__ import annotations

from heimdall.known.commands import SHELLS, parse_command, read_options, started_command
from heimdall.known.hosts import agent_name, is_agent_package
from heimdall.known.shell import SimpleCommand, simple_commands
from heimdall.logs.debug import debug, enabled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MOST_NESTING = 12
_MOST_WORDS = 256

# fmt: off
ALWAYS_HEAVY = frozenset((
    "ava", "ctest", "jest", "karma", "mocha", "msbuild", "nox", "phpunit", "py.test", "pyinstaller", "pytest", "rollup",
    "rspec", "tox", "tsc", "tsup", "vitest", "vue-tsc", "webpack", "xcodebuild",
))
# Heavy unless every target is one of LIGHT_TARGETS.
MAKERS = frozenset(("make", "gmake", "ninja"))
LIGHT_TARGETS = frozenset(("clean", "distclean", "help", "fmt", "format"))
MAKE_DRY_RUNS = frozenset(("-n", "--just-print", "--recon"))
HEAVY_PYTHON_MODULES = frozenset(("build", "unittest"))
# The options with which a heavy program only prints something.
INFORMATIVE = frozenset(("-h", "--help", "-V", "--version", "-version", "--dry-run", "--init", "--showConfig"))
# To these, -V means "say more" and the work goes ahead.
VERBOSE_BY_V = frozenset(("ctest", "mvn", "mvnw"))
VERSION_BY_V = frozenset(("tsc", "make", "gmake", "jest", "vitest", "webpack", "rollup"))

# Heavy with one of these as the first argument.
HEAVY_VERBS = {
    **dict.fromkeys(("next", "vite", "astro", "gatsby", "remix", "parcel", "docusaurus", "storybook"), "build"),
    **dict.fromkeys(("nuxt", "nuxi"), "build generate"),
    **dict.fromkeys(("ng", "react-scripts", "vue-cli-service", "nest"), "build test e2e"),
    **dict.fromkeys(("bazel", "bazelisk", "buck2"), "build test coverage"),
    **dict.fromkeys(("go", "swift", "zig", "flutter", "stack", "cabal", "hatch", "maturin"), "build test"),
    **dict.fromkeys(("docker", "podman", "docker-compose", "nerdctl"), "build bake"),
    **dict.fromkeys(("mix", "meson", "deno"), "compile test"),
    **dict.fromkeys(("playwright", "rails", "manage.py"), "test"),
    **dict.fromkeys(("uv", "poetry", "pdm"), "build"),
    "setup.py": "build build_ext bdist_wheel test",
    "cargo": "build b run r test t check c clippy bench install nextest doc",
    "cypress": "run",
    "dotnet": "build test publish",
    "nix": "build",
}
# Words that only group those verbs: `docker compose build`.
VERB_GROUPS = frozenset(("compose", "buildx", "image", "builder"))
# Heavy when any argument is a task whose name starts with one of HEAVY_TASKS.
TASK_RUNNERS = frozenset(("gradle", "gradlew", "mvn", "mvnw", "sbt", "turbo", "nx", "lerna", "just", "rake", "ant"))
HEAVY_TASKS = ("build", "test", "e2e", "compile", "assemble", "package", "verify", "install", "check", "bundle")

PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))
# A package script is heavy when a part of its name is one of these: `build`, `test:unit`, `ci-build`.
HEAVY_SCRIPT_PARTS = frozenset(("build", "rebuild", "test", "tests", "e2e", "compile", "typecheck", "coverage"))
# Unless it begins with one of these: `clean:build`.
LIGHT_SCRIPT_STARTS = LIGHT_TARGETS | {"lint"}
# Their arguments are package scripts.
SCRIPT_RUNNERS = frozenset(("npm-run-all", "run-s", "run-p"))

AGENT_HOUSEKEEPING = frozenset((
    "-v", "auth", "completion", "config", "doctor", "extensions", "help", "hooks", "install", "login", "logout",
    "mcp", "models", "plugin", "plugins", "setup-token", "skills", "update", "upgrade",
))
SHELL_ONLY = frozenset(("!", "{", "if", "while", "until", "time", "exec", "command", "eval"))
TMUX_LAUNCHES = frozenset(("new", "new-session", "new-window", "neww", "split-window", "splitw"))
# fmt: on


def heavy_commands(line: str, depth: int = 0) -> list[SimpleCommand]:
    judged = [(found, _why_heavy(found.words[:_MOST_WORDS], found.inputs, depth)) for found in simple_commands(line)]
    for command, reason in judged if enabled() else ():
        decision, reason = ("heavy", reason) if reason else ("light", "it is no known build, test run or agent")
        debug("gate.heavy", command=" ".join(command.words), decision=decision, reason=reason)
    return [command for command, reason in judged if reason]


def gated_form(line: str, gate: str, shell: str) -> str:
    """The same line under the gate. `gate` and `shell` are ready for a shell to read."""
    line = line.lstrip(" \t\r\n")
    first, *others = heavy_commands(line)
    opening = first.words[0]
    starts_the_line = first.start == 0 and line[0] not in "<>&" and not line[0].isdigit()
    if starts_the_line and not others and opening not in SHELL_ONLY and not _is_assignment(opening):
        return f"{gate} run -- {line}"
    return f"{gate} run -- {shell} -c {posix_quote(line)}"


def posix_quote(text: str) -> str:
    """Unlike `shell_quote`, this leaves a script of several lines readable, and any sh takes it."""
    return "'" + text.replace("'", "'\\''") + "'"


def _why_heavy(words: Sequence[str], inputs: list[str], depth: int) -> str | None:
    while words and _is_assignment(words[0]):
        words = words[1:]
    if not words or depth > _MOST_NESTING:
        return None
    program, arguments = _program_name(words[0]), list(words[1:])
    if (scripts := _scripts(program, arguments, inputs)) is not None:
        is_heavy = any(heavy_commands(script, depth + 1) for script in scripts)
        return f"{program} runs a heavy command" if is_heavy else None
    if (inner := _inner_command(program, arguments)) is not None:
        return _why_heavy(inner, inputs, depth + 1)
    if INFORMATIVE.intersection(arguments) - ({"-V"} if program in VERBOSE_BY_V else set()):
        return None
    if program in PACKAGE_MANAGERS:
        return _why_heavy_package_command(program, arguments, depth)
    if program in SCRIPT_RUNNERS or (program == "node" and arguments[:1] == ["--run"]):
        return next(filter(None, map(_why_heavy_script, _operands(program, arguments))), None)
    command = parse_command((program, *arguments))
    if agent_name(command) or is_agent_package(program):
        return f"{command.runs} is an agent" if AGENT_HOUSEKEEPING.isdisjoint(command.arguments[:1]) else None
    runs_tests = command.interpreter == "node" and "--test" in arguments
    if runs_tests or command.module in HEAVY_PYTHON_MODULES or _is_heavy_tool(program, arguments):
        return f"{program} builds or tests"
    if launched := command.module or command.script:
        return _why_heavy([launched.removesuffix(".js").removesuffix(".mjs"), *command.arguments], inputs, depth + 1)
    return None


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _program_name(word: str) -> str:
    """`jest` for `./node_modules/.bin/jest`, `jest@29` and `jest.cmd`."""
    return word.rpartition("/")[2].partition("@")[0].removesuffix(".exe").removesuffix(".cmd")


def _scripts(program: str, arguments: list[str], inputs: list[str]) -> list[str] | None:
    """The shell text that this command runs, if that is what it does."""
    if program == "eval":
        return [" ".join(arguments)]
    if program == "concurrently":
        return ["npm run " + word[4:] if word.startswith("npm:") else word for word in arguments]
    if program == "tmux" and not TMUX_LAUNCHES.isdisjoint(arguments):
        return arguments[-1:] if arguments[-2:-1] not in (["-s"], ["-n"], ["-t"], ["-c"]) else []
    if program not in SHELLS:
        return None
    options, operands, _, _ = read_options("sh", arguments)
    if not operands or operands == ["-"]:
        return inputs
    return [operands[0]] if "-c" in options else None


def _inner_command(program: str, arguments: list[str]) -> Sequence[str] | None:
    """The command that a wrapper runs, or the best guess at it."""
    if program == "command" and arguments[:1] in (["-v"], ["-V"]):
        return []
    if program == "find":
        return next((arguments[at + 1 :] for at, word in enumerate(arguments) if word in ("-exec", "-execdir")), [])
    started = started_command(program, arguments)
    if started and started.has_code:
        return ["eval", started.options.get("-c") or started.options.get("--call", "")]
    return started.operands if started else None


def _operands(program: str, arguments: Sequence[str]) -> list[str]:
    operands = []
    while arguments := read_options(program, arguments).operands:
        operands.append(arguments[0])
        arguments = arguments[1:]
    return operands


def _why_heavy_package_command(program: str, arguments: list[str], depth: int) -> str | None:
    rest = read_options(program, arguments).operands
    verb = rest[0] if rest else ""
    if verb in ("workspace", "workspaces", "recursive"):
        return _why_heavy([program, *rest[1 if verb == "recursive" else 2 :]], [], depth + 1)
    if verb in ("run", "run-script"):
        rest = read_options(program, rest[1:]).operands
    elif program == "npm" or verb == "t":
        return f"{program} {verb} builds or tests" if verb in ("test", "t", "tst", "rebuild") else None
    # pnpm, yarn and bun take a script, or failing that a local program, in place of a verb.
    return (_why_heavy_script(rest[0]) or _why_heavy(rest, [], depth + 1)) if rest else None


def _why_heavy_script(name: str) -> str | None:
    parts = name.replace("-", ":").replace("_", ":").split(":")
    is_chore = parts[0] in LIGHT_SCRIPT_STARTS and name.startswith(f"{parts[0]}:")
    return None if is_chore or HEAVY_SCRIPT_PARTS.isdisjoint(parts) else f"the script {name} builds or tests"


def _is_heavy_tool(program: str, arguments: list[str]) -> bool:
    if program in VERSION_BY_V and arguments == ["-v"]:
        return False
    if program in MAKERS:
        targets = [word for word in _operands(program, arguments) if "=" not in word and not word.isdigit()]
        is_chore = targets and LIGHT_TARGETS.issuperset(targets)
        return not is_chore and MAKE_DRY_RUNS.isdisjoint(arguments)
    if program in TASK_RUNNERS:
        tasks = (part for word in _operands(program, arguments) for part in word.split(":"))
        return any(task.startswith(HEAVY_TASKS) for task in tasks)
    if program in HEAVY_VERBS:
        verbs = [word for word in _operands(program, arguments) if word not in VERB_GROUPS]
        return bool(verbs) and verbs[0].partition(":")[0] in HEAVY_VERBS[program].split()
    return program in ALWAYS_HEAVY or (program == "cmake" and "--build" in arguments)
