"""Where the hosts keep their transcripts, and in which folder each session ran."""

import os
import re
from collections.abc import Iterator

from heimdall.base import fastjson
from heimdall.base.files import read_bytes_or_none
from heimdall.base.text import decode
from heimdall.known.hosts import Host
from heimdall.system.mounts import answers

MAX_LIST_BYTES = 64 << 20
_FIRST_BYTES, _MOST_BYTES = 16 << 10, 4 << 20
_DEPTH = 4
_CWD = re.compile(rb'"cwd"\s*:\s*("(?:[^"\\\n]|\\.){1,4096}")')


def transcripts_of(host: Host) -> Iterator[tuple[str, str]]:
    """Each file with its folder, which is empty if nothing names it."""
    folders, projects = host.folders, projects_with_transcripts(host)
    for top in map(host.folder, filter(None, (folders.transcripts, folders.archive))):
        for folder, names in walk(top, _DEPTH):
            project = projects.setdefault(folder, projects.get(os.path.dirname(folder), ""))
            for path in (
                f"{folder}/{name}" for name in transcripts_among(folder, sorted(names), folders.json_transcripts)
            ):
                yield path, project or _cwd_in(path)


def transcripts_among(folder: str, names: list[str], json_folder: str) -> list[str]:
    endings = (".jsonl", ".json") if os.path.basename(folder) == json_folder else ".jsonl"
    return [name for name in names if name.endswith(endings)]


def projects_with_transcripts(host: Host) -> dict[str, str]:
    """For a host whose transcripts name no folder: the project that each folder of them is for."""
    folders, top = host.folders, host.folder(host.folders.transcripts)
    found: dict[str, str] = {}
    if not folders.project_note:
        return found
    for name in folders.project_lists:
        try:
            listed = fastjson.loads(decode(read_bytes_or_none(host.folder(name), MAX_LIST_BYTES) or b""))["projects"]
            found |= {f"{top}/{folder}": str(project) for project, folder in listed.items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
    for folder, names in walk(top, 1):
        if folders.project_note in names:
            found[folder] = decode(read_bytes_or_none(f"{folder}/{folders.project_note}", 4096) or b"").strip()
    return found


def walk(top: str, depth: int) -> Iterator[tuple[str, list[str]]]:
    """Each folder and its files. A checkout is not entered."""
    for folder, folders, names in os.walk(top) if answers(top) else ():
        yield folder, names
        if ".git" in names or ".git" in folders or folder[len(top) :].count("/") >= depth:
            folders.clear()
        folders[:] = [name for name in folders if answers(f"{folder}/{name}")]


def unquoted(quoted: str | bytes) -> str:
    try:
        return str(fastjson.loads(quoted))
    except ValueError:
        return ""


def _cwd_in(transcript: str) -> str:
    """The first that it names. The rows before that one can be long."""
    try:
        with open(os.open(transcript, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb", buffering=0) as file:
            start = b""
            while len(start) < _MOST_BYTES and (more := file.read(max(_FIRST_BYTES, 7 * len(start)))):
                if found := _CWD.search(start := start + more):
                    return unquoted(found[1])
    except OSError:
        pass
    return ""
