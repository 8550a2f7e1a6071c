"""What is wrong in `config.toml`, in words."""

from heimdall import settings
from heimdall.base.spelling import is_close, nearest
from heimdall.base.text import shorten
from heimdall.settings import FILE_SETTINGS, PREFIXES

_MOST_NAMED = 10


def all_faults() -> list[str]:
    """Those of every setting, in a variable or in the file."""
    return list(dict.fromkeys(settings.problems(*PREFIXES) + config_faults()))


def config_faults() -> list[str]:
    """A broken file, or its bad values and the keys that are no setting. Each names the file and line."""
    config = settings.config_file()
    if not config:
        return []
    if config.fault:
        return [config.fault]
    faults = []
    unknown = []
    for name, entry in config.entries.items():
        if name not in FILE_SETTINGS:
            unknown.append(entry)
        elif fault := FILE_SETTINGS[name].fault_in(entry.value, entry):
            faults.append(fault)
    for entry in unknown[:_MOST_NAMED]:
        key = f"{entry.table}.{entry.key}" if entry.table else entry.key
        faults.append(f"{config.place(entry.line)}: {shorten(key, 80)} {_why_unknown(entry.key.upper())}")
    if len(unknown) > _MOST_NAMED:
        faults.append(f"{config.path}: {len(unknown) - _MOST_NAMED} more keys are not settings")
    return faults


def _why_unknown(name: str) -> str:
    import heimdall.known.hosts  # noqa: F401  # It declares the hosts' variables.

    if name in FILE_SETTINGS:
        return f"is under a table, and {name} is set twice"
    if name == "HOME" or any(variable.name == name for variable in settings.VARIABLES):
        return "cannot be set in this file, only in the environment"
    meant = nearest(name, list(FILE_SETTINGS), PREFIXES)
    is_meant = name.startswith(PREFIXES) or is_close(name, meant, PREFIXES)
    return f"is not a setting ({f'did you mean {meant}?' if is_meant else '`heimdall-setup config` lists them'})"
