"""Typer commands whose arguments may start with a dash, and groups whose options may come before the verb."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption


class FreeTextCommand(TyperCommand):
    """Only a word that is one of the command's own options is an option. The rest goes to Typer after `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parameters = self.get_params(ctx)
        is_flag = {
            name: option.is_flag for option in parameters if isinstance(option, TyperOption) for name in option.opts
        }
        needed = sum(parameter.required for parameter in parameters if not isinstance(parameter, TyperOption))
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


class VerbGroup(TyperGroup):
    """Hands a leading `--db` or `--json` on to the verb."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = 0
        while end < len(args) and args[end].partition("=")[0] in ("--db", "--json"):
            end += 2 if args[end] == "--db" else 1
        verb = args[end : end + 1]
        return super().parse_args(ctx, [*verb, *args[:end], *args[end + 1 :]] if verb else [])
