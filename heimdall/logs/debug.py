"""`HEIMDALL_LOG=debug`: each decision and its reason, on stderr. structlog loads only when that is on."""

from __future__ import annotations

import sys

from heimdall import settings


def enabled() -> bool:
    return settings.LOG.given().strip().lower() == "debug"


def debug(event: str, **fields: object) -> None:
    """`event` is `feature.question`. Users paste these lines into bug reports, so secrets in text are masked."""
    if not enabled():
        return
    import structlog

    from heimdall.base.secrets import mask_secrets

    processors: list[structlog.typing.Processor] = [
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.KeyValueRenderer(key_order=["timestamp", "event"]),
    ]
    masked = {key: mask_secrets(value) if isinstance(value, str) else value for key, value in fields.items()}
    try:
        structlog.wrap_logger(structlog.PrintLogger(sys.stderr), processors=processors).debug(event, **masked)
    except OSError:
        pass  # A closed or full stderr must not change what is done.


def trace(error: BaseException) -> None:
    if enabled():
        import traceback

        traceback.print_exception(error)
