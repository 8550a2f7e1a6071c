"""Reads a command line without Typer, from the `hot_spec.py` that is generated from the command's Typer app."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    # Any text (None), one of these words, or a whole number of at least this much.
    Accepts = tuple[str, ...] | int | None
    # Its keyword; an option's flags or an argument's metavar; how many words it takes; its default, `...` if required.
    Parameter = tuple[str, str, int, Accepts, object]
    # For each verb, as a tuple of words: the function that it runs, where its options may stand, and its parameters.
    Spec = Mapping[Any, tuple[str, str, tuple[Parameter, ...]]]

ANYWHERE, FIRST, AMID_FREE_TEXT = "anywhere", "first", "amid free text"
MANY = -1


def read(spec: Spec, words: list[str]) -> tuple[str, dict[str, object]] | None:
    """The function and its keyword arguments. None for help, a mistake or any doubt, which are Typer's to answer."""
    try:
        verb = max((verb for verb in spec if tuple(words[: len(verb)]) == verb), key=len)
        function, order, parameters = spec[verb]
        given: dict[str, Any] = {name: default for name, _, _, _, default in parameters}
        options, arguments = split_parameters(parameters)
        texts = _take_options(words[len(verb) :], options, order, given)
        for name, _, count, accepts, _ in arguments:
            if texts and count == MANY:
                given[name], texts = [_value(text, accepts) for text in texts], []
            elif texts:
                given[name] = _value(texts.pop(0), accepts)
    except (LookupError, ValueError):
        return None
    return None if texts or ... in given.values() else (function, given)


def split_parameters(parameters: tuple[Parameter, ...]) -> tuple[dict[str, Parameter], list[Parameter]]:
    """The options by flag, and the arguments. What has no spelling is neither, and always has its default."""
    options = {flag: one for one in parameters if one[1][:1] == "-" for flag in one[1].split()}
    return options, [one for one in parameters if one[1][:1] not in ("-", "")]


def _take_options(words: list[str], options: dict[str, Parameter], order: str, given: dict[str, Any]) -> list[str]:
    """Put the options into `given`, and return the other words."""
    texts: list[str] = []
    repeated: dict[str, list[object]] = {}
    while words and (word := words.pop(0)) != "--":
        if word[:1] != "-" or word == "-":
            texts.append(word)
            if order == FIRST:
                break
            continue
        flag, equals, attached = word.partition("=") if word[1] == "-" else (word[:2], "", "")
        name, _, count, accepts, _ = options[flag]
        if equals and count:
            words.insert(0, attached)
        elif word != flag:
            if count or equals or word[2] == "-":
                raise ValueError(word)
            words.insert(0, "-" + word[2:])  # The rest of a cluster such as -qn.
        values = [_value(words.pop(0), accepts) for _ in range(abs(count))]
        if count == MANY:
            given[name] = repeated[name] = repeated.get(name, []) + values
        else:
            given[name] = True if count == 0 else values[0] if count == 1 else tuple(values)
    return texts + words


def _value(word: str, accepts: Accepts) -> str | int:
    if isinstance(accepts, int):
        if word.isascii() and word.isdigit() and int(word) >= accepts:
            return int(word)
    elif accepts is None or word in accepts:
        return word
    raise ValueError(word)
