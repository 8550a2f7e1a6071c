"""The limits in Windows' `.wslconfig`, read by WSL's own rules, which are stricter than they look."""

import os

from heimdall import settings
from heimdall.base.errors import describe
from heimdall.base.files import read_bytes
from heimdall.base.record import Record
from heimdall.base.text import decode, shorten, whole_number
from heimdall.base.units import GIB, KIB, MIB, TIB, parse_size
from heimdall.system.mounts import Mount, answers
from heimdall.system.wsl import windows_drive

MAX_BYTES = 256 * KIB
MAX_PROBLEMS = 10

_FILE_NAME = ".wslconfig"
_SCALES = {"": 1, "B": 1} | {
    letter + suffix: scale for letter, scale in (("K", KIB), ("M", MIB), ("G", GIB), ("T", TIB)) for suffix in ("", "B")
}
_SECTIONS = {"memory": "wsl2", "swap": "wsl2", "processors": "wsl2", "automemoryreclaim": "experimental"}
_RECLAIM_MODES = ("disabled", "gradual", "dropCache")
_STOCK_PROFILES = ("public", "default", "default user", "all users")


class WslConfig(Record):
    """A value is None where the file leaves it to WSL's default, or gives one that WSL would reject."""

    path: str | None = None  # None when there is no file
    memory_bytes: int | None = None
    swap_bytes: int | None = None
    processors: int | None = None
    auto_memory_reclaim: str | None = None
    problems: tuple[str, ...] = ()


def read_wslconfig(table: list[Mount]) -> WslConfig:
    drive = windows_drive(table)
    try:
        path = _locate(drive)
        return WslConfig() if path is None else parse_wslconfig(read_bytes(path, MAX_BYTES))._replace(path=path)
    except (OSError, LookupError) as error:
        return WslConfig(problems=(f"{_FILE_NAME} could not be read: {describe(error)}",))


def _locate(drive: str | None) -> str | None:
    """Asking Windows for the profile takes hundreds of milliseconds, so it is worked out from this side."""
    if profile := _named_profile(drive):
        path = os.path.join(profile, _FILE_NAME)
        return path if os.path.exists(path) else None
    if drive is None or not answers(drive):
        raise LookupError("the Windows drive is not available")
    users = os.path.join(drive, "Users")
    names = [name for name in os.listdir(users) if name.lower() not in _STOCK_PROFILES]
    owners = [name for name in names if os.path.exists(os.path.join(users, name, _FILE_NAME))]
    if len(owners) > 1:
        owners = [name for name in owners if name.lower() == os.path.basename(settings.user_home()).lower()]
        if not owners:
            raise LookupError(f"several profiles in {users} have one; set USERPROFILE to yours")
    return os.path.join(users, owners[0], _FILE_NAME) if owners else None


def _named_profile(drive: str | None) -> str | None:
    """From USERPROFILE, in either system's spelling, or from the Windows folders that WSL adds to PATH."""
    given = settings.USERPROFILE.given()
    if given[1:2] == ":" and drive:
        given = os.path.join(os.path.dirname(drive), given[0].lower(), given[2:].replace("\\", "/").lstrip("/"))
    on_path = [folder.partition("/AppData/") for folder in os.environ.get("PATH", "").split(":")]
    candidates = [given, *(profile for profile, found, _ in on_path if found)]
    return next((path for path in candidates if path.startswith("/") and answers(path) and os.path.isdir(path)), None)


def parse_wslconfig(content: bytes) -> WslConfig:
    values: dict[str, int | str | None] = {}
    problems = []
    section = ""
    for number, line in enumerate(_lines(content), 1):
        line = line.partition("#")[0].strip(" \t")
        try:
            if line.startswith("["):
                section = _section(line)
            elif line:
                _assign(values, section, line)
        except ValueError as error:
            problems.append(f"line {number}: WSL ignores `{shorten(line, 60)}`: {error}")
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"and {len(problems) - MAX_PROBLEMS} more"]
    return WslConfig._make((None, *map(values.get, _SECTIONS), tuple(problems)))


def _lines(content: bytes) -> list[str]:
    if b"\0" in content[:2]:  # UTF-16 without its mark
        content = (b"\xfe\xff" if content[0] == 0 else b"\xff\xfe") + content
    return decode(content).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _section(line: str) -> str:
    if not line.endswith("]") or not _is_name(line[1:-1]):
        raise ValueError("a section is written like [wsl2]")
    return line[1:-1].lower()


def _assign(values: dict[str, int | str | None], section: str, line: str) -> None:
    name, equals, text = line.partition("=")
    key = name.rstrip(" \t").lower()
    if not equals or not _is_name(key):
        raise ValueError("a comment starts with #" if line[0] in ";/" else "a setting is written like memory=8GB")
    if key not in _SECTIONS:
        return
    if section != _SECTIONS[key]:
        raise ValueError(f"it belongs under [{_SECTIONS[key]}]")
    if key in values:
        raise ValueError("only the first such line counts")
    values[key] = None  # A bad first line still hides the later ones.
    if text.count('"') % 2:
        raise ValueError("a quote is not closed")
    text = text.strip(" \t").replace('"', "")
    if key == "automemoryreclaim":
        values[key] = _reclaim_mode(text)
    else:
        values[key] = _count(text) if key == "processors" else _size(text)


def _is_name(text: str) -> bool:
    return text.isascii() and text.isalnum() and text[0].isalpha()


def _size(text: str) -> int:
    digits = text.rstrip("BKMGT")
    count, scale = whole_number(digits), _SCALES.get(text[len(digits) :])
    if count is not None and scale is not None:
        return count * scale
    try:
        meant_mb = parse_size(text.replace(",", ".")) // MIB or 8192
    except ValueError:
        meant_mb = 8192
    example = f"{meant_mb}MB" if meant_mb % 1024 else f"{meant_mb // 1024}GB"
    raise ValueError(f"a size is a whole number and an upper-case unit, like {example}")


def _count(text: str) -> int:
    count = whole_number(text)
    if count is None:
        raise ValueError("it takes a whole number")
    return count


def _reclaim_mode(text: str) -> str:
    for mode in _RECLAIM_MODES:
        if mode.lower() == text.lower():
            return mode
    raise ValueError(f"it takes one of {', '.join(_RECLAIM_MODES)}")
