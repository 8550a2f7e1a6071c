"""The table of what is heavy until it has been measured: builds, tests, installs, checkers, servers and agents."""

from __future__ import annotations

from heimdall.gate.workload import MOST_NESTING, Part, parts_of
from heimdall.known.commands import COMPOSE_PROGRAMS, CONTAINER_PROGRAMS, parse_command, read_options
from heimdall.known.hosts import agent_name, is_agent_package

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# fmt: off
ALWAYS_HEAVY = frozenset((
    "ava", "ctest", "jest", "karma", "mocha", "msbuild", "nox", "phpunit", "py.test", "pyinstaller", "pytest", "rollup",
    "rspec", "tox", "tsc", "tsup", "vitest", "vue-tsc", "webpack", "xcodebuild",
    "basedpyright", "biome", "clang-tidy", "eslint", "flake8", "golangci-lint", "mypy", "phpstan", "psalm", "pylint",
    "pyright", "rubocop", "semgrep", "staticcheck", "stylelint", "svelte-check", "swiftlint",
    "gunicorn", "hypercorn", "nodemon", "uvicorn", "vite", "webpack-dev-server",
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
VERSION_BY_V = frozenset(("tsc", "make", "gmake", "jest", "vitest", "webpack", "rollup", "eslint", "vite"))

# Heavy with one of these as the first argument.
HEAVY_VERBS = {
    **dict.fromkeys(("next", "astro", "gatsby", "remix", "parcel", "docusaurus", "storybook", "nuxt", "nuxi", "expo"),
                    "build generate dev develop start serve lint check"),
    **dict.fromkeys(("ng", "react-scripts", "vue-cli-service", "nest"), "build test e2e serve start lint"),
    **dict.fromkeys(("bazel", "bazelisk", "buck2"), "build test coverage"),
    **dict.fromkeys(("go", "swift", "zig", "flutter", "stack", "cabal", "hatch", "maturin"), "build test vet install"),
    **dict.fromkeys(CONTAINER_PROGRAMS, "build bake"),
    **dict.fromkeys(COMPOSE_PROGRAMS, "build up run start restart watch"),
    **dict.fromkeys(("mix", "meson", "deno"), "compile test check install"),
    **dict.fromkeys(("playwright", "rails", "manage.py", "django-admin"), "test server s runserver"),
    **dict.fromkeys(("flask", "streamlit", "fastapi", "cypress", "pre-commit"), "run dev"),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "pixi", "bundle", "composer"), "build install sync add update"),
    **dict.fromkeys(("pip", "pip3", "pipx", "gem", "conda", "mamba"), "install wheel create"),
    "setup.py": "build build_ext bdist_wheel test",
    "cargo": "build b run r test t check c clippy bench install nextest doc",
    "dotnet": "build test publish restore run watch",
    "nix": "build",
    "ruff": "check",
}
# Words that only group those verbs: `docker buildx build`, `uv pip install`.
VERB_GROUPS = frozenset(("buildx", "image", "builder", "pip", "tool", "env"))
# Heavy when any argument is a task whose name starts with one of HEAVY_TASKS.
TASK_RUNNERS = frozenset(("gradle", "gradlew", "mvn", "mvnw", "sbt", "turbo", "nx", "lerna", "just", "rake", "ant"))
HEAVY_TASKS = (
    "build", "test", "e2e", "compile", "assemble", "package", "verify", "install", "check", "bundle", "lint",
    "typecheck", "dev", "serve",
)
# A daemon does their work, so a small measurement proves nothing.
CLIENTS = frozenset(("docker", "nerdctl", "docker-compose", "bazel", "bazelisk", "buck2", "gradle", "gradlew"))

PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))
PACKAGE_VERBS = frozenset(("test", "t", "tst", "rebuild", "start", "install", "i", "ci", "add", "update", "upgrade"))
# A package script is heavy when a part of its name is one of these: `build`, `test:unit`, `ci-build`.
HEAVY_SCRIPT_PARTS = frozenset((
    "build", "rebuild", "test", "tests", "e2e", "compile", "typecheck", "check", "tsc", "coverage", "lint", "dev",
    "start", "serve", "storybook",
))
# Their arguments are package scripts.
SCRIPT_RUNNERS = frozenset(("npm-run-all", "run-s", "run-p"))

AGENT_HOUSEKEEPING = frozenset((
    "-v", "auth", "completion", "config", "doctor", "extensions", "help", "hooks", "install", "login", "logout",
    "mcp", "models", "plugin", "plugins", "setup-token", "skills", "update", "upgrade",
))
# fmt: on


def why_heavy(part: Part, depth: int = 0) -> str | None:
    program, arguments = part.program, list(part.arguments)
    if depth > MOST_NESTING or only_informs(part):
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
        return f"{program} is in the table"
    launched = (command.module or command.script or "").removesuffix(".js").removesuffix(".mjs")
    return _why_any([launched, *command.arguments], depth) if launched else None


def only_informs(part: Part) -> bool:
    """Whether it prints a version, help or a plan, and does not do its work."""
    if part.program in VERSION_BY_V and list(part.arguments) == ["-v"]:
        return True
    if part.program in MAKERS and not MAKE_DRY_RUNS.isdisjoint(part.arguments):
        return True
    return bool(INFORMATIVE.intersection(part.arguments) - ({"-V"} if part.program in VERBOSE_BY_V else set()))


def task_of(part: Part) -> str:
    """What stays the same with another test file or flag: `pytest`, `cargo test`, `npm build`."""
    tool = part.tool
    takes_a_verb = tool in HEAVY_VERBS or (tool == part.program and tool not in ALWAYS_HEAVY and "." not in tool)
    if not (tool and takes_a_verb):
        return tool
    arguments = part.arguments if tool == part.program else parse_command((part.program, *part.arguments)).arguments
    skipped = ("run", "run-script") if tool in PACKAGE_MANAGERS else VERB_GROUPS
    verb = next((word for word in _operands(tool, arguments) if word not in skipped), "")
    is_verb = verb[:1].isalpha() and "." not in verb and "/" not in verb and "=" not in verb
    return f"{tool} {verb}" if is_verb else tool


def _why_any(words: Sequence[str], depth: int) -> str | None:
    return next(filter(None, (why_heavy(part, depth + 1) for part in parts_of(words, (), depth + 1))), None)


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
        return _why_any([program, *rest[1 if verb == "recursive" else 2 :]], depth)
    if verb in PACKAGE_VERBS or (program == "yarn" and not verb and "-v" not in arguments):
        return f"{program} {verb or 'install'} is in the table"
    if verb in ("run", "run-script"):
        rest = read_options(program, rest[1:]).operands
    elif program == "npm":
        return None
    # pnpm, yarn and bun take a script, or failing that a local program, in place of a verb.
    return (_why_heavy_script(rest[0]) or _why_any(rest, depth)) if rest else None


def _why_heavy_script(name: str) -> str | None:
    parts = name.replace("-", ":").replace("_", ":").split(":")
    is_chore = parts[0] in LIGHT_TARGETS and name.startswith(f"{parts[0]}:")
    return None if is_chore or HEAVY_SCRIPT_PARTS.isdisjoint(parts) else f"the script {name} is in the table"


def _is_heavy_tool(program: str, arguments: list[str]) -> bool:
    if program in MAKERS:
        targets = [word for word in _operands(program, arguments) if "=" not in word and not word.isdigit()]
        return not (targets and LIGHT_TARGETS.issuperset(targets))
    if program in TASK_RUNNERS:
        tasks = (part for word in _operands(program, arguments) for part in word.split(":"))
        return any(task.startswith(HEAVY_TASKS) for task in tasks)
    if program in HEAVY_VERBS:
        verbs = [word for word in _operands(program, arguments) if word not in VERB_GROUPS]
        if verbs[:1] == ["compose"]:
            program, verbs = "docker-compose", verbs[1:]
        return bool(verbs) and verbs[0].partition(":")[0] in HEAVY_VERBS[program].split()
    return program in ALWAYS_HEAVY or (program == "cmake" and "--build" in arguments)
