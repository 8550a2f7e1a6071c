"""The programs that a shell line runs in the end, once wrappers and nested shells are seen through.

Every shell call of an agent comes here, so it also holds the quick test of whether one of them ever grew large.
"""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.record import Record
from heimdall.known.commands import SHELLS, parse_command, read_options, started_command
from heimdall.known.shell import simple_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MOST_NESTING = 12
LONGEST_WORD = 200
MAX_LIST_BYTES = 1 << 14
_MOST_WORDS = 256
_LARGEST_32_BIT_PRIME = 0xFFFFFFFB
_TMUX_LAUNCHES = frozenset(("new", "new-session", "new-window", "neww", "split-window", "splitw"))
# What a line has around its work. One of these is blamed for a peak only if the line has nothing else.
_PLUMBING = frozenset(
    ". : [ [[ } awk cat cd cp cut date diff done echo esac exit export false fi find for git grep head jq ls mkdir mv "  # noqa: SIM905
    "popd printf pushd pwd read rg rm sed set sleep sort source tail tee test touch tr true uniq wait wc which".split()
)


class Part(Record):
    program: str  # `jest` for `./node_modules/.bin/jest`, `jest@29` and `jest.cmd`
    arguments: Sequence[str]
    inputs: Sequence[str] = ()  # its here-documents

    @property
    def is_plumbing(self) -> bool:
        return self.program in _PLUMBING

    @property
    def text(self) -> str:
        return "\0".join((self.program, *self.arguments, *self.inputs))

    @property
    def tool(self) -> str:
        """The program, or an interpreter's script or module. Empty where other arguments would be other work."""
        command = parse_command((self.program, *self.arguments))
        if not command.interpreter or self.program in ("bun", "deno"):
            return "" if self.is_plumbing else self.program
        script = command.script or next((word for word in command.arguments if word[:1] != "-"), "")
        return command.module or ("" if script == "-" else script.rpartition("/")[2])


def parts_of_line(line: str, depth: int = 0) -> list[Part]:
    return [part for found in simple_commands(line) for part in parts_of(found.words, found.inputs, depth)]


def parts_of(words: Sequence[str], inputs: Sequence[str] = (), depth: int = 0) -> list[Part]:
    words = words[:_MOST_WORDS]
    while words and _is_assignment(words[0]):
        words = words[1:]
    if not words or depth > MOST_NESTING:
        return []
    program = words[0].rpartition("/")[2].partition("@")[0].removesuffix(".exe").removesuffix(".cmd")
    arguments = list(words[1:])
    if (scripts := _scripts(program, arguments, inputs)) is not None:
        return [part for script in scripts for part in parts_of_line(script, depth + 1)]
    if (inner := _inner_command(program, arguments)) is not None:
        return parts_of(inner, inputs, depth + 1)
    return [Part._make((program, arguments, inputs))]


def work_in(parts: list[Part]) -> list[Part]:
    """The parts that a peak is put down to, with their long words cut."""
    work = [part for part in parts if not part.is_plumbing] or parts
    return [Part._make((name, [*map(_cut, arguments)], [*map(_cut, inputs)])) for name, arguments, inputs in work]


def large_list_path() -> str:
    return settings.home_path("gate-large")


def mark_of(part: Part) -> str:
    """Stands for its tool in the list of those that grew large. A number, because a command may hold a secret."""
    return digest(part.tool or part.text)


def may_have_grown(parts: list[Part]) -> bool:
    """Spares most commands the opening of `gate.db`, which has the real answer."""
    try:
        descriptor = os.open(large_list_path(), os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        marks = os.read(descriptor, MAX_LIST_BYTES)
    finally:
        os.close(descriptor)
    return any(mark_of(part).encode() in marks for part in parts)


def digest(text: str) -> str:
    """Without the time that a hash module takes to load."""
    return f"{int.from_bytes(text.encode(errors='replace')) % _LARGEST_32_BIT_PRIME:08x}"


def _cut(word: str) -> str:
    return word if len(word) <= LONGEST_WORD else word[:LONGEST_WORD] + digest(f"{len(word)} {word[:8192]}")


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _scripts(program: str, arguments: list[str], inputs: Sequence[str]) -> Sequence[str] | None:
    """The shell text that this command runs, if that is what it does."""
    if program == "eval":
        return [" ".join(arguments)]
    if program == "concurrently":
        return ["npm run " + word[4:] if word.startswith("npm:") else word for word in arguments]
    if program == "tmux" and not _TMUX_LAUNCHES.isdisjoint(arguments):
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
        return next((arguments[at + 1 :] for at, word in enumerate(arguments) if word in ("-exec", "-execdir")), None)
    started = started_command(program, arguments)
    if started and started.has_code:
        return ["eval", started.options.get("-c") or started.options.get("--call", "")]
    return started.operands if started else None
