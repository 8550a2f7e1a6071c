"""A Typer app as plain records, which are all that the renderers see."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperGroup, TyperOption

from heimdall.cli.memory.app import VerbGroup
from heimdall.memory.extraction.verbs import PREDICATES
from heimdall.memory.records import CATEGORIES


class Takes(StrEnum):
    NOTHING = "nothing"
    TEXT = "text"
    WORDS = "words"
    FILE = "file"
    FOLDER = "folder"
    COMMAND = "command"


_BY_METAVAR = {"FILE": Takes.FILE, "DIR": Takes.FOLDER, "COMMAND": Takes.COMMAND}
# These reach their commands as text, so no annotation lists their words.
_WORDS_BY_NAME = {"category": CATEGORIES, "predicate": PREDICATES}


@dataclass(frozen=True)
class Parameter:
    """An option, or with no `flags` an argument."""

    flags: tuple[str, ...]
    metavar: str
    help: str
    takes: Takes
    words: tuple[str, ...]
    default: str
    is_required: bool
    repeats: bool


@dataclass(frozen=True)
class Command:
    path: tuple[str, ...]
    paragraphs: tuple[str, ...]
    examples: tuple[str, ...]
    options: tuple[Parameter, ...]
    arguments: tuple[Parameter, ...]
    verbs: tuple["Command", ...]
    needs_verb: bool

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def summary(self) -> str:
        return first_sentence(self.paragraphs[0])

    @property
    def function_name(self) -> str:
        return "_" + re.sub(r"\W", "_", "_".join(self.path))

    @property
    def route(self) -> str:
        """The verbs that lead here, as in `/core/set`. The program's own is empty."""
        return "".join(f"/{verb}" for verb in self.path[1:])

    @property
    def valued_options(self) -> list[Parameter]:
        return [option for option in self.options if option.takes is not Takes.NOTHING]

    def fill(self, script: str, **fields: str) -> str:
        """Put in each `@FIELD@`, and this program's `@PROGRAM@` and function `@NAME@`."""
        fields |= {"PROGRAM": self.name, "NAME": self.function_name}
        return re.sub(r"@([A-Z]+)@", lambda field: fields[field[1]], script).replace(" \n", "\n")

    def walk(self) -> Iterator["Command"]:
        yield self
        for verb in self.verbs:
            yield from verb.walk()


def first_sentence(text: str) -> str:
    return text.partition(". ")[0].removesuffix(".")


def read_app(program: str, app: typer.Typer) -> Command:
    return _read_command((program,), typer.main.get_command(app), None)


def _read_command(path: tuple[str, ...], command: Any, parent: Any) -> Command:
    context = command.context_class(command, parent=parent, **command.context_settings)
    hints = get_type_hints(inspect.unwrap(command.callback)) if command.callback else {}
    visible = (one for one in command.get_params(context) if not getattr(one, "hidden", False))
    shown = [_read_parameter(one, hints.get(one.name)) for one in visible]
    children = command.commands if isinstance(command, TyperGroup) else {}
    verbs = [_read_command((*path, name), child, context) for name, child in children.items() if not child.hidden]
    options = [parameter for parameter in shown if parameter.flags]
    if verbs and isinstance(context.find_root().command, VerbGroup):
        options[:0] = _shared_options(verbs, but=options)
    return Command(
        path,
        tuple(" ".join(paragraph.split()) for paragraph in command.help.split("\n\n")),
        tuple(line.strip() for line in (command.epilog or "").splitlines() if line.startswith("  ")),
        tuple(options),
        tuple(parameter for parameter in shown if not parameter.flags),
        tuple(verbs),
        needs_verb=bool(verbs) and not command.invoke_without_command,
    )


def _shared_options(verbs: list[Command], but: list[Parameter]) -> list[Parameter]:
    """Those of every verb, which a `VerbGroup` also takes before the verb."""
    shared = set.intersection(*({option.flags for option in verb.options} for verb in verbs))
    return [option for option in verbs[0].options if option.flags in shared and option not in but]


def _read_parameter(parameter: Any, annotation: Any) -> Parameter:
    is_flag = getattr(parameter, "is_flag", False)
    has_flags = is_flag or isinstance(parameter, TyperOption)
    flags = sorted((*parameter.opts, *parameter.secondary_opts), key=len) if has_flags else []
    words = choices(annotation) or _WORDS_BY_NAME.get(parameter.name, ())
    metavar = parameter.metavar or (flags[-1].lstrip("-") if flags else parameter.name).upper()
    return Parameter(
        tuple(flags),
        "" if is_flag else metavar,
        parameter.help or "",
        Takes.NOTHING if is_flag else Takes.WORDS if words else _BY_METAVAR.get(metavar, Takes.TEXT),
        words,
        "" if is_flag or parameter.default is None else str(parameter.default),
        is_required=parameter.required,
        repeats=parameter.multiple or parameter.nargs == -1,
    )


def choices(annotation: Any) -> tuple[str, ...]:
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return tuple(member.value for member in annotation)
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(word for part in get_args(annotation) for word in choices(part))
