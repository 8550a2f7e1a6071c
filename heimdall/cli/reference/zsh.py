"""Completion for zsh: one `_arguments` call for each command and verb."""

import re
import shlex
from collections.abc import Iterator

from heimdall.cli.reference.grammar import Command, Parameter, Takes, first_sentence

_ACTIONS = {Takes.TEXT: " ", Takes.FILE: "_files", Takes.FOLDER: "_path_files -/"}


def render(program: Command, notice: str) -> str:
    head = [f"#compdef {program.name}", f"# {notice}", "", "local curcontext=$curcontext state state_descr line"]
    return "\n".join([*head, "local -a verbs", "local -A opt_args", "", *_body(program), ""])


def _body(command: Command) -> Iterator[str]:
    specs = [spec for option in command.options for spec in _option_specs(option)]
    specs += [spec for argument in command.arguments for spec in _argument_specs(argument)]
    if not command.verbs:
        yield from _arguments("-s -S", specs)
        return
    yield from _arguments("-C -s -S", [*specs, "(-): :->verb", "(-)*:: :->rest"], then=" && return")
    yield "case $state:$words[1] in"
    yield "    verb:*)"
    yield "        verbs=("
    yield from (f"            {shlex.quote(f'{verb.name}:{verb.summary}')}" for verb in command.verbs)
    yield "        )"
    yield "        _describe -t commands command verbs"
    yield "        ;;"
    for verb in command.verbs:
        yield f"    rest:{verb.name})"
        yield from (f"        {line}" for line in _body(verb))
        yield "        ;;"
    yield "    *) return 1 ;;"
    yield "esac"


def _arguments(switches: str, specs: list[str], then: str = "") -> list[str]:
    return (" \\\n    ".join([f"_arguments {switches}", *map(shlex.quote, specs)]) + then).splitlines()


def _option_specs(option: Parameter) -> list[str]:
    once = f"({' '.join(option.flags)})" if len(option.flags) > 1 else ""
    prefix = "*" if option.repeats else once
    description = re.sub(r"([\[\]\\])", r"\\\1", first_sentence(option.help))
    if option.takes is Takes.NOTHING:
        return [f"{prefix}{flag}[{description}]" for flag in option.flags]
    joins = {flag: "=" if flag.startswith("--") else "+" for flag in option.flags}
    return [f"{prefix}{flag}{join}[{description}]:{_value(option)}" for flag, join in joins.items()]


def _argument_specs(argument: Parameter) -> list[str]:
    if argument.takes is Takes.COMMAND:
        # `_arguments` leaves a `--` in the words when no option came before it.
        wrapped = "{[[ $words[1] = -- ]] && shift words && (( CURRENT-- )); _normal}"
        return ["(-):command:_command_names -e", f"*::arguments:{wrapped}"]
    # A plain hint would stop Tab from finishing a flag that is typed in the argument's place.
    hint = f' :_guard "^-*" {argument.metavar.lower()}'
    return [f"{'*' if argument.repeats else ''}:{hint if argument.takes is Takes.TEXT else _value(argument)}"]


def _value(parameter: Parameter) -> str:
    action = f"({' '.join(parameter.words)})" if parameter.words else _ACTIONS[parameter.takes]
    return f"{parameter.metavar.lower()}:{action}"
