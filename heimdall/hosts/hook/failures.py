"""The bounded log of parts that failed, which `heimdall-setup doctor` shows."""

import time

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.journal import append_lines, read_objects
from heimdall.base.record import Record
from heimdall.base.secrets import mask_secrets
from heimdall.base.text import shorten

FORMAT_VERSION = 1
MAX_BYTES = 128 << 10
_MAX_MESSAGE_CHARS = 500


class Failure(Record):
    time: float
    host: str
    event: str
    part: str
    message: str


def failures_path() -> str:
    return settings.home_path(settings.HOOK_FOLDER, "failures.jsonl")


def log_failures(host: str, event: str, failures: list[tuple[str, str]]) -> None:
    lines = ""
    for part, message in failures:
        failure = Failure(int(time.time()), host, event, part, shorten(mask_secrets(message), _MAX_MESSAGE_CHARS))
        lines += fastjson.dumps({"version": FORMAT_VERSION, **failure._asdict()}) + "\n"
    settings.make_private_folder()
    append_lines(failures_path(), lines.encode(), MAX_BYTES)


def read_failures() -> list[Failure]:
    """Oldest first."""
    return [
        Failure(entry["time"], *(str(entry.get(field, "")) for field in Failure._fields[1:]))
        for entry in read_objects(failures_path(), MAX_BYTES)
        if isinstance(entry.get("time"), int | float)
    ]
