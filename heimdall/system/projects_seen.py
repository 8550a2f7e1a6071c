"""The projects in which the hook has seen a session start, for `--all-repos`."""

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import read_bytes_or_none
from heimdall.base.journal import append_lines, read_objects

FORMAT_VERSION = 1
_MAX_BYTES = 256 << 10


def note_project(folder: str) -> None:
    """Raises OSError. One in the older half is noted again, as that half goes when the file is full."""
    line = fastjson.dumps({"version": FORMAT_VERSION, "project": folder}).encode() + b"\n"
    if line not in (read_bytes_or_none(_path(), _MAX_BYTES) or b"")[-_MAX_BYTES // 2 :]:
        append_lines(_path(), line, _MAX_BYTES)


def read_projects() -> list[str]:
    try:
        return [str(entry.get("project")) for entry in read_objects(_path(), _MAX_BYTES)]
    except OSError:
        return []


def _path() -> str:
    return settings.home_path("projects.jsonl")
