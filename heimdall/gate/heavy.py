"""Whether a shell command line builds, tests or starts another agent without going through `heimdall-gate run`."""

from __future__ import annotations

from heimdall.gate import workloads
from heimdall.known.commands import SHELLS, parse_command
from heimdall.known.hosts import agent_name, is_agent_package
from heimdall.known.shell import SimpleCommand, simple_commands

_MOST_NESTING = 12
_MOST_WORDS = 256


def heavy_commands(line: str, depth: int = 0) -> list[SimpleCommand]:
    commands = simple_commands(line)
    return [command for command in commands if _is_heavy(command.words[:_MOST_WORDS], command.inputs, depth)]


def gated_form(line: str, gate: str, shell: str) -> str:
    """The same line under the gate. `gate` and `shell` are ready for a shell to read."""
    line = line.lstrip(" \t\r\n")
    first, *others = heavy_commands(line)
    opening = first.words[0]
    starts_the_line = first.start == 0 and line[0] not in "<>&" and not line[0].isdigit()
    if starts_the_line and not others and opening not in workloads.SHELL_ONLY and not _is_assignment(opening):
        return f"{gate} run -- {line}"
    return f"{gate} run -- {shell} -c {posix_quote(line)}"


def posix_quote(text: str) -> str:
    """Unlike `shell_quote`, this leaves a script of several lines readable, and any sh takes it."""
    return "'" + text.replace("'", "'\\''") + "'"


def _is_heavy(words: list[str], inputs: list[str], depth: int) -> bool:
    while words and _is_assignment(words[0]):
        words = words[1:]
    if not words or depth > _MOST_NESTING:
        return False
    program, arguments = _program_name(words[0]), words[1:]
    if (scripts := _scripts(program, arguments, inputs)) is not None:
        return any(heavy_commands(script, depth + 1) for script in scripts)
    if (inner := _inner_command(program, arguments)) is not None:
        return _is_heavy(inner, inputs, depth + 1)
    if workloads.INFORMATIVE.intersection(arguments) - ({"-V"} if program in workloads.VERBOSE_BY_V else set()):
        return False
    if program in workloads.PACKAGE_MANAGERS:
        return _is_heavy_package_command(program, arguments, depth)
    if program in workloads.SCRIPT_RUNNERS or (program == "node" and arguments[:1] == ["--run"]):
        return any(map(_is_heavy_script, _operands(program, arguments)))
    command = parse_command((program, *arguments))
    if agent_name(command) or is_agent_package(program):
        first = command.arguments[0] if command.arguments else ""
        return first != "-v" and first not in workloads.AGENT_HOUSEKEEPING
    if command.module in workloads.HEAVY_PYTHON_MODULES or (command.interpreter == "node" and "--test" in arguments):
        return True
    if launched := command.module or command.script:
        return _is_heavy([launched.removesuffix(".js").removesuffix(".mjs"), *command.arguments], inputs, depth + 1)
    return _is_heavy_tool(program, arguments)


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
    if program == "npx" and arguments[:1] in (["-c"], ["--call"]):
        return arguments[1:2]
    if program == "concurrently":
        return ["npm run " + word[4:] if word.startswith("npm:") else word for word in arguments]
    if program == "tmux" and not workloads.TMUX_LAUNCHES.isdisjoint(arguments):
        return arguments[-1:] if arguments[-2:-1] not in (["-s"], ["-n"], ["-t"], ["-c"]) else []
    if program not in SHELLS:
        return None
    for index, word in enumerate(arguments):
        if not word.startswith(("-", "+")) and not (index and arguments[index - 1][-1:] in ("o", "O")):
            given_inline = any(flags[1:].isalpha() and "c" in flags for flags in arguments[:index] if flags[:1] == "-")
            return [word] if given_inline else None
    return inputs


def _inner_command(program: str, arguments: list[str]) -> list[str] | None:
    """The command that a wrapper runs."""
    if program in workloads.WRAPPERS:
        only_looks_up = program == "command" and arguments[:1] in (["-v"], ["-V"])
        return [] if only_looks_up else _after_options(program, arguments)[workloads.WRAPPERS[program] :]
    if program == "find":
        return next((arguments[at + 1 :] for at, word in enumerate(arguments) if word in ("-exec", "-execdir")), [])
    if program in workloads.WRAPPER_VERBS:
        rest = _after_options(program, arguments)
        if rest[:1] == [workloads.WRAPPER_VERBS[program]]:
            return _after_options(program, rest[1:])
    return None


def _after_options(program: str, arguments: list[str]) -> list[str]:
    valued = workloads.VALUED_OPTIONS.get(program, "").split()
    index = 0
    while index < len(arguments) and arguments[index].startswith(("-", "+")):
        index += 2 if arguments[index] in valued else 1
    return arguments[index:]


def _operands(program: str, arguments: list[str]) -> list[str]:
    operands = []
    while arguments := _after_options(program, arguments):
        operands.append(arguments[0])
        arguments = arguments[1:]
    return operands


def _is_heavy_package_command(program: str, arguments: list[str], depth: int) -> bool:
    rest = _after_options(program, arguments)
    while rest[:1] in (["workspace"], ["workspaces"], ["recursive"]):
        rest = _after_options(program, rest[1 if rest[0] == "recursive" else 2 :])
    verb, after = (rest[0], _after_options(program, rest[1:])) if rest else ("", [])
    if verb in ("exec", "x", "dlx"):
        return _is_heavy(after, [], depth + 1)
    if verb in ("run", "run-script"):
        rest = after
    elif program == "npm" or verb == "t":
        return verb in ("test", "t", "tst", "rebuild")
    # pnpm, yarn and bun take a script, or failing that a local program, in place of a verb.
    return any(map(_is_heavy_script, rest[:1])) or _is_heavy(rest, [], depth + 1)


def _is_heavy_script(name: str) -> bool:
    parts = name.replace("-", ":").replace("_", ":").split(":")
    is_chore = parts[0] in workloads.LIGHT_SCRIPT_STARTS and name.startswith(f"{parts[0]}:")
    return not is_chore and not workloads.HEAVY_SCRIPT_PARTS.isdisjoint(parts)


def _is_heavy_tool(program: str, arguments: list[str]) -> bool:
    if program in workloads.VERSION_BY_V and arguments == ["-v"]:
        return False
    if program in workloads.MAKERS:
        targets = [word for word in _operands(program, arguments) if "=" not in word and not word.isdigit()]
        is_chore = targets and workloads.LIGHT_TARGETS.issuperset(targets)
        return not is_chore and workloads.MAKE_DRY_RUNS.isdisjoint(arguments)
    if program in workloads.TASK_RUNNERS:
        tasks = (part for word in _operands(program, arguments) for part in word.split(":"))
        return any(task.startswith(workloads.HEAVY_TASKS) for task in tasks)
    if program in workloads.HEAVY_VERBS:
        verbs = [word for word in _operands(program, arguments) if word not in workloads.VERB_GROUPS]
        return bool(verbs) and verbs[0].partition(":")[0] in workloads.HEAVY_VERBS[program].split()
    return program in workloads.ALWAYS_HEAVY or (program == "cmake" and "--build" in arguments)
