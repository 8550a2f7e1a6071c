"""The user's protect list: globs in `$HEIMDALL_HOME/protect` that no rule may delete or kill."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.errors import describe
from heimdall.base.files import read_bytes
from heimdall.base.text import decode
from heimdall.system.mounts import answers
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern

MAX_BYTES = 1 << 16
_MOST_CHOICES = 16
PROTECTED = "it is on the protect list"


class ProtectList:
    """A list that could not be read protects everything; `failure` says why."""

    def __init__(self, patterns: tuple[str, ...] = (), failure: str | None = None) -> None:
        self.failure = failure
        self._matcher = _compile({glob for pattern in patterns for glob in _globs(pattern)})
        anchored = (pattern for pattern in patterns if pattern.startswith("/"))
        self._anchored = _compile({glob for pattern in anchored for glob in _globs(pattern)})

    def __bool__(self) -> bool:
        return bool(self._matcher or self.failure)

    def objection(self, *paths: str) -> str | None:
        """Why something known by these names must be kept, if it must."""
        if self._matcher and any(self._matcher.match(path) or self._matches_below_a_root(path) for path in paths):
            return PROTECTED
        return self.failure

    def _matches_below_a_root(self, path: str) -> bool:
        """As in `.gitignore`, a leading slash may stand for the top of the project."""
        cut = len(path) if self._anchored and path.startswith("/") else 0
        while self._anchored and (cut := path.rfind("/", 0, cut)) > 0:
            if self._anchored.match(path, cut) and _is_root(path[:cut]):
                return True
        return False

    def names_something_in(self, folder: str) -> bool:
        walk = os.walk(folder) if self else ()
        return any(self.objection(f"{parent}/{name}") for parent, dirs, files in walk for name in (*dirs, *files))

    def objection_to_ending(self, table: ProcessTable, process: Process) -> str | None:
        """A glob may name the process, its whole command, any word of it, its binary or its working folder."""
        if not self:
            return None
        argv = table.command(process).argv
        cwd = table.source.cwd(process.pid) or ""
        words = {word for argument in argv for word in (argument, *argument.split())}
        resolved = [os.path.normpath(os.path.join(cwd, word)) for word in words]
        return self.objection(process.name, " ".join(argv), table.binary(process), cwd, *words, *resolved)


def _compile(globs: set[str]) -> Pattern[str] | None:
    if not globs:
        return None
    import fnmatch
    import re

    return re.compile("|".join(map(fnmatch.translate, globs)), re.IGNORECASE)


def _is_root(folder: str) -> bool:
    """The top of a repository, or of another place that is cleaned."""
    places = (settings.HOME.get(), settings.user_home(), *settings.temp_roots())
    if folder in places or not answers(folder) or folder in map(os.path.realpath, filter(answers, places)):
        return True
    return os.path.lexists(f"{folder}/.git") or os.path.isfile(f"{folder}/HEAD")


def _globs(pattern: str) -> set[str]:
    """The pattern covers what is under it. A relative one matches at any depth. `[x]` may be meant literally."""
    from heimdall.health.gitignore import as_globs

    pattern = pattern.removeprefix("./").rstrip("/") or "/*"
    spellings = {pattern, pattern.replace("[", "[[]"), pattern.removeprefix("**/").replace("/**/", "/")}
    spellings.update(as_globs(pattern))
    # Nothing says which folder a `../` starts from, so what follows it matches at any depth.
    if tidied := "/".join(name for name in os.path.normpath(pattern).split("/") if name not in (".", "..")):
        spellings.add(tidied.replace("//", "/"))
    if not pattern.startswith("/"):
        spellings |= {f"*/{spelling}" for spelling in spellings}
    return spellings | {f"{spelling}/*" for spelling in spellings}


def parse_patterns(text: str) -> list[str]:
    """A trailing comment, quotes, braces or a `$` may also be part of a name, so every reading is protected.

    For the same reason a `!` takes nothing off the list.
    """
    import re

    trimmed = (line.strip().lstrip("\ufeff") for line in text.splitlines())
    # git keeps all white space but the spaces at the end that no backslash precedes.
    as_git = (re.sub(r"(\\.)| +$", r"\1", line.removesuffix("\r")) for line in text.split("\n"))
    lines = [line for line in (*trimmed, *as_git) if line and not line.startswith("#")]
    bare = (
        re.split(comment, line)[0].strip().strip("\"'") for line in lines for comment in (" #", r"\s#", r"(?<!\\)\s#")
    )
    readings = {*lines, *bare}
    readings |= {re.sub(r"\\(\s)", r"\1", reading) for reading in readings}
    readings |= {_expand_variables(reading) for reading in readings}
    return sorted({choice for reading in readings for choice in (reading, *_expand_braces(reading))} - {""})


def _expand_variables(pattern: str) -> str:
    known = {"HEIMDALL_HOME": settings.HOME.get(), "HOME": settings.user_home(), "TMPDIR": settings.temp_folder()}
    for name, folder in known.items():
        pattern = pattern.replace(f"${{{name}}}", folder).replace(f"${name}/", f"{folder}/")
    return os.path.expandvars(settings.expand_home(pattern))


def _expand_braces(pattern: str) -> list[str]:
    """One group is spelled out. Any further ones match everything, which keeps the cost linear."""
    before, _, rest = pattern.partition("{")
    choices, closed, after = rest.partition("}")
    if "{" in after and "}" in after:
        after = f"{after.partition('{')[0]}*{after.rpartition('}')[2]}"
    options = choices.split(",") if choices.count(",") < _MOST_CHOICES else ["*"]
    return [before + option + after for option in options] if closed else []


def protect_path() -> str:
    return settings.home_path("protect")


def read_protect_list() -> ProtectList:
    path = protect_path()
    if not answers(path):
        return ProtectList(failure=f"the protect list {path} is on a mount that does not answer")
    try:
        patterns = parse_patterns(decode(read_bytes(path, MAX_BYTES)))
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not os.path.islink(path):
            return ProtectList()
        return ProtectList(failure=f"the protect list cannot be read ({describe(error)})")
    # Rules see real paths, and people write the ones that they know: /tmp on macOS, a home behind a link.
    real = [os.path.realpath(pattern) for pattern in patterns if pattern.startswith("/") and answers(pattern)]
    return ProtectList(tuple({*patterns, *real}))
