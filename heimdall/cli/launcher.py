"""Starts every command: a well-formed call skips Typer, and every failure ends in the one handler here."""

from __future__ import annotations

import gc
import io
import os
import sys

from heimdall import cli, settings
from heimdall.base.loading import load
from heimdall.cli import hot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

INTERNAL_ERROR = 70
INTERRUPTED = 130
CLOSED_PIPE = 141


def launch(
    program: str,
    app_module: str,
    spec: hot.Spec | None = None,
    error_code: int | None = None,
    reorder: Callable[[list[str]], list[str]] = list,
    outlives_dead_mounts: bool = False,
) -> NoReturn:
    """Run a command and exit. What `spec` does not settle, after `reorder`, goes to the Typer `app` in `app_module`.

    `error_code` replaces the code of every failure, bad usage included.
    """
    cli.program = program
    if outlives_dead_mounts:
        settings.can_touch = lambda path: load("heimdall.system.mounts:answers")(path)
    # Plans and process tables are many records with no cycles, which frequent collections would only walk again.
    gc.set_threshold(20_000)
    _prepare_streams()
    arguments = sys.argv[1:]
    try:
        if call := spec and hot.read(spec, reorder(arguments)):
            function, options = call
            code = load(function)(**options)
        else:
            code = _run_typer(program, app_module, arguments)
            if code and error_code is not None:
                code = code if code == INTERRUPTED and error_code else error_code
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 0 if error_code == 0 else INTERRUPTED
    except BrokenPipeError:
        code = 0 if error_code == 0 else CLOSED_PIPE
    except Exception as error:
        code = _report(error)
        code = code if error_code is None else error_code
    _exit(code)


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # Left closed, the descriptor would go to the next file that is opened.
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="surrogateescape" if name == "stdin" else "backslashreplace")


def _run_typer(program: str, app_module: str, arguments: list[str]) -> int:
    try:
        load(f"{app_module}:app")(args=arguments, prog_name=program)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    return 0


def _report(error: Exception) -> int:
    from heimdall.base.errors import HeimdallError, describe
    from heimdall.cli.views import output
    from heimdall.logs.debug import trace

    trace(error)
    if isinstance(error, HeimdallError):
        output.warn(str(error))
        return error.exit_code
    if isinstance(error, OSError | MemoryError):
        output.warn(describe(error))
    else:
        output.warn(f"internal error ({type(error).__name__}: {error}); run again with HEIMDALL_LOG=debug for details")
    return INTERNAL_ERROR


def _exit(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, ValueError):
            pass
    # Tearing the interpreter down costs milliseconds and does nothing for us: commands close what they open.
    os._exit(code)
