"""`HEIMDALL_LOG=debug` diagnostics on stderr. structlog loads only when they are on."""

from __future__ import annotations

import sys

from heimdall import settings
from heimdall.base.text import printable


def enabled() -> bool:
    return settings.LOG.given().strip().lower() == "debug"


def debug(event: str, **fields: object) -> None:
    if not enabled():
        return
    import structlog

    processors: list[structlog.typing.Processor] = [
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.KeyValueRenderer(key_order=["timestamp", "event"]),
    ]
    structlog.wrap_logger(structlog.PrintLogger(sys.stderr), processors=processors).debug(printable(event), **fields)
