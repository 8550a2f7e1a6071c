"""A Typer app as the literals that `cli/hot.py` reads."""

import inspect
from collections.abc import Iterator
from typing import Any, get_args

import typer

from heimdall.cli import hot
from heimdall.cli.reference.grammar import choices
from heimdall.cli.typer_app import plain


def render(app: typer.Typer, notice: str) -> str | None:
    """None for an app that names no function to run."""
    rows = "".join(f"    {verb!r}: {row!r},\n" for verb, row in _rows((), typer.main.get_command(app)))
    rows = rows.replace(", Ellipsis)", ", ...)")
    return f'"""{notice}"""\n\nVERBS = {{\n{rows}}}\n' if rows else None


def _rows(verb: tuple[str, ...], command: Any) -> Iterator[tuple[tuple[str, ...], object]]:
    if hasattr(command.callback, "runs"):
        function, order, fixed = command.callback.runs
        declared = inspect.signature(command.callback).parameters
        parameters = [_parameter(one, declared[one.name].annotation) for one in command.params if not one.is_eager]
        parameters += [(name, "", 0, None, value) for name, value in fixed.items()]
        order = order if command.context_settings.get("allow_interspersed_args", True) else hot.FIRST
        yield verb, (function, order, tuple(parameters))
    for name, child in getattr(command, "commands", {}).items():
        yield from _rows((*verb, name), child)


def _parameter(one: Any, annotation: Any) -> "hot.Parameter":
    if one.callback or one.envvar or getattr(one, "prompt", None) or getattr(one, "count", False):
        raise TypeError(f"the hot reader cannot follow the callback, variable, prompt or count of {one.name}")
    spelling = " ".join(one.opts) if one.param_type_name == "option" else one.metavar or one.name.upper()
    count = 0 if getattr(one, "is_flag", False) else hot.MANY if one.multiple else one.nargs
    kind, info = get_args(annotation)
    accepts: hot.Accepts = choices(kind)  # With no words, any value is left to Typer.
    if kind in (bool, str, str | None, list[str], list[str] | None, tuple[str, str] | None):
        accepts = None
    elif kind in (int, int | None, list[int] | None) and info.max is None:
        accepts = info.min or 0
    return one.name, spelling, count, accepts, ... if one.required else plain(one.default)
