"""The command reference, `docs/cli.md`."""

import re
from collections.abc import Iterator

from heimdall.cli.reference.grammar import Command, Parameter

_INTRODUCTION = """\
# Command reference

<!-- {notice} -->

You want to look up a flag. Every command takes `--version`. Every command and verb takes `-h` or `--help`.
`heimdall-setup install --shell bash` (or `zsh`, `fish`) installs Tab completion for all of them."""
_EVERYWHERE = {"--help", "--version"}


def render(programs: list[list[Command]], notice: str) -> str:
    blocks = [_INTRODUCTION.format(notice=notice), _contents([main for main, *_ in programs])]
    for main, *others in programs:
        for command in main.walk():
            blocks += _section(command, others if command is main else [])
    return "\n\n".join(blocks) + "\n"


def _contents(commands: list[Command]) -> str:
    rows = [(f"[`{command.name}`](#{'-'.join(command.path)})", _prose(command.summary)) for command in commands]
    return _table("Command", rows)


def _section(command: Command, other_names: list[Command]) -> Iterator[str]:
    options = [option for option in command.options if _EVERYWHERE.isdisjoint(option.flags)]
    yield f"{'#' * (len(command.path) + 1)} {' '.join(command.path)}"
    yield from map(_prose, command.paragraphs)
    yield from (f"It is also installed as `{other.name}`." for other in other_names)
    yield f"```text\n{_usage(command, options)}\n```"
    if parameters := [*command.arguments, *options]:
        yield _table("Argument", [(f"`{_label(parameter)}`", _meaning(parameter)) for parameter in parameters])
    if command.verbs:
        yield _contents(list(command.verbs))
    yield "\n".join(["```sh", *command.examples, "```"])


def _usage(command: Command, options: list[Parameter]) -> str:
    words = [*command.path, *(_label(option) for option in options if option.is_required)]
    if not all(option.is_required for option in options):
        words.append("[OPTIONS]")
    for argument in command.arguments:
        word = argument.metavar + ("..." if argument.repeats else "")
        words.append(word if argument.is_required else f"[{word}]")
    if command.verbs:
        words.append("COMMAND ..." if command.needs_verb else "[COMMAND ...]")
    return " ".join(words)


def _label(parameter: Parameter) -> str:
    return f"{', '.join(parameter.flags)} {parameter.metavar}".strip()


def _meaning(parameter: Parameter) -> str:
    sentences = [_prose(parameter.help)]
    if not all(word in parameter.help for word in parameter.words):
        sentences.append(f"Values: {', '.join(f'`{word}`' for word in parameter.words)}.")
    if parameter.default:
        sentences.append(f"Default: `{parameter.default}`.")
    return " ".join(sentences)


def _prose(text: str) -> str:
    """Help is plain text but for its backticks. Flags become code, and Markdown's own signs are escaped."""
    parts = text.split("`")
    escaped = (re.sub(r"([*<\[\\])", r"\\\1", part) for part in parts[::2])
    parts[::2] = [re.sub(r"(?<![\w-])--[a-z-]*", r"`\g<0>`", part) for part in escaped]
    return "`".join(parts)


def _table(heading: str, rows: list[tuple[str, str]]) -> str:
    cells = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *(f"| {name} | {meaning} |" for name, meaning in cells)])
