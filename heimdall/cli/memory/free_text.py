"""Memory verbs take text that starts with a dash, and `--db` and `--json` before the verb."""

from __future__ import annotations

from heimdall.cli import hot
from heimdall.cli.memory.hot_spec import VERBS

_FREE_TEXT = ("TEXT", "REQUEST", "RESPONSE", "VALUE", "ENTITY")
_HELP = ("-h", "--help")


def in_plain_order(words: list[str]) -> list[str]:
    """The same call as both routes read it: the verb, its options, and any free text after `--`."""
    verb: tuple[str, ...] = ()
    while verb not in VERBS:
        if not any(known[: len(verb)] == verb for known in VERBS):
            return [*verb, *words]
        if words[:1] == ["--"] and not "".join(words[1:2]).startswith("-"):
            words = words[1:]
        end = 0
        while end < len(words) and words[end].partition("=")[0] in ("--db", "--json"):
            end += 2 if words[end] == "--db" else 1
        if end >= len(words):
            return [*verb]
        verb, words = (*verb, words[end]), words[:end] + words[end + 1 :]
    _, order, parameters = VERBS[verb]
    return [*verb, *(_mark_text(words, *hot.split_parameters(parameters)) if order == hot.AMID_FREE_TEXT else words)]


def _mark_text(words: list[str], known: dict[str, hot.Parameter], arguments: list[hot.Parameter]) -> list[str]:
    """Only a word that is one of the verb's own options is an option.

    As in the stand-alone script, a call that is whole without options has none: in `query --json`, that is the text.
    """
    needed = sum(default is ... for *_, default in arguments)
    is_help = len(words) == 1 and words[0] in _HELP
    if needed <= len(words) <= len(arguments) and all(map(_fits, arguments, words)) and not is_help:
        return ["--", *words]
    valued = [flag for flag, (_, _, count, _, _) in known.items() if count]
    options: list[str] = []
    texts: list[str] = []
    rest = iter(words)
    for word in rest:
        # "--db=x is slow" is a sentence where the verb is still waiting for one.
        is_sentence = 0 < len(texts) < needed and len(word.split()) > 1
        if word == "--":
            texts += rest
        elif word in valued:
            if (value := next(rest, None)) is None:
                return [*options, word]  # Typer words the error.
            options += word, value
        elif word in known or word in _HELP or (word.partition("=")[0] in valued and not is_sentence):
            options.append(word)
        else:
            texts.append(word)
    return [*options, "--", *texts]


def _fits(argument: hot.Parameter, word: str) -> bool:
    """Whether the word can be this argument in a call without options, where only a number may be optional."""
    _, metavar, _, _, default = argument
    if default is ...:
        return metavar in _FREE_TEXT or not word.startswith("-")
    try:
        float(word)
    except ValueError:
        return False
    return True
