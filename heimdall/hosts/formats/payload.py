"""Reading the payload from a stdin that may be huge, cut off or never closed."""

from __future__ import annotations

import os
import time

from heimdall.base import fastjson
from heimdall.base.errors import HeimdallError
from heimdall.base.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_BYTES = 32 << 20
WAIT_SECONDS = 2.0
_QUIET_SECONDS = 0.05


def read_payload(descriptor: int) -> dict[str, Any]:
    was_blocking = os.get_blocking(descriptor)
    os.set_blocking(descriptor, False)
    try:
        return _read_whole(descriptor)
    finally:
        os.set_blocking(descriptor, was_blocking)  # The caller may share it.


def _read_whole(descriptor: int) -> dict[str, Any]:
    deadline = time.monotonic() + WAIT_SECONDS
    data = bytearray()
    may_be_whole = False
    while (left := deadline - time.monotonic()) > 0:
        try:
            chunk = os.read(descriptor, 1 << 16)
        except BlockingIOError:
            import select  # As a rule the payload is there before Python has started.

            if not select.select([descriptor], [], [], _QUIET_SECONDS if may_be_whole else left)[0] and may_be_whole:
                # A caller may send everything and still keep the pipe open.
                try:
                    return _parse(data.copy())
                except HeimdallError:
                    may_be_whole = False
            continue
        if not chunk:
            return _parse(data)
        data += chunk
        if len(data) > MAX_BYTES:
            raise HeimdallError(f"the payload is larger than the limit of {MAX_BYTES} bytes")
        may_be_whole = data[-64:].rstrip().endswith(b"}")
    raise HeimdallError(f"no whole payload arrived within {WAIT_SECONDS:g} s")


def _parse(data: bytearray) -> dict[str, Any]:
    """Empties `data`, so that a large payload is held twice at most."""
    raw = bytes(data)
    data.clear()
    text = decode(raw)
    del raw
    try:
        payload = fastjson.loads(text)
    except ValueError as error:
        raise HeimdallError(f"the payload is not JSON ({error})" if text.strip() else "the payload is empty") from None
    if not isinstance(payload, dict):
        raise HeimdallError("the payload is not a JSON object")
    return payload
