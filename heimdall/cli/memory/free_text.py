"""Typer commands whose arguments may start with a dash, and groups whose options may come before the verb."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

_FREE_TEXT = ("TEXT", "REQUEST", "RESPONSE", "VALUE", "ENTITY")


class FreeTextCommand(TyperCommand):
    """Only a word that is one of the command's own options is an option. The rest goes to Typer after `--`.

    The original had no options, so a call that is whole without any has none: in `query --json`, that is the text.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parameters = self.get_params(ctx)
        arguments = [parameter for parameter in parameters if isinstance(parameter, TyperArgument)]
        needed = sum(argument.required for argument in arguments)
        is_help = len(args) == 1 and args[0] in ctx.help_option_names
        if needed <= len(args) <= len(arguments) and all(map(_fits, arguments, args)) and not is_help:
            return super().parse_args(ctx, ["--", *args])
        is_flag = {
            name: option.is_flag for option in parameters if isinstance(option, TyperOption) for name in option.opts
        }
        options: list[str] = []
        texts: list[str] = []
        rest = iter(args)
        for word in rest:
            # "--db=x is slow" is a sentence where the command is still waiting for one.
            is_sentence = 0 < len(texts) < needed and len(word.split()) > 1
            if word == "--":
                texts += rest
            elif word in is_flag:
                options.append(word)
                if not is_flag[word]:
                    if (value := next(rest, None)) is None:
                        return super().parse_args(ctx, options)  # Typer words the error.
                    options.append(value)
            elif is_flag.get(word.partition("=")[0]) is False and not is_sentence:
                options.append(word)
            else:
                texts.append(word)
        return super().parse_args(ctx, [*options, "--", *texts])


def _fits(argument: TyperArgument, word: str) -> bool:
    """Whether the word can be this argument in a call without options, where only a number may be optional."""
    if argument.required:
        return argument.metavar in _FREE_TEXT or not word.startswith("-")
    try:
        float(word)
    except ValueError:
        return False
    return True


class VerbGroup(TyperGroup):
    """Hands a leading `--db` or `--json` on to the verb."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = 0
        while end < len(args) and args[end].partition("=")[0] in ("--db", "--json"):
            end += 2 if args[end] == "--db" else 1
        verb = args[end : end + 1]
        return super().parse_args(ctx, [*verb, *args[:end], *args[end + 1 :]] if verb else [])
