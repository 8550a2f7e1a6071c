"""What is wrong in `config.toml`, in words."""

from heimdall import settings
from heimdall.base.spelling import PREFIXES, is_close, nearest
from heimdall.base.text import shorten

_MOST_NAMED = 10


def config_faults() -> list[str]:
    """A broken file, or its bad values and the keys that are no setting. Each names the file and line."""
    config = settings.config_file()
    if not config:
        return []
    if config.fault:
        return [config.fault]
    ours = {variable.name: variable for variable in settings.VARIABLES if variable.may_be_in_file}
    faults = []
    unknown = []
    for name, entry in config.entries.items():
        if name not in ours:
            unknown.append(entry)
        elif fault := ours[name].fault_in(entry.value, entry):
            faults.append(fault)
    for entry in unknown[:_MOST_NAMED]:
        key = f"{entry.table}.{entry.key}" if entry.table else entry.key
        faults.append(f"{config.place(entry.line)}: {shorten(key, 80)} {_why_unknown(entry.key.upper(), list(ours))}")
    if len(unknown) > _MOST_NAMED:
        faults.append(f"{config.path}: {len(unknown) - _MOST_NAMED} more keys are not settings")
    return faults


def _why_unknown(name: str, ours: list[str]) -> str:
    import heimdall.known.hosts  # noqa: F401  # It declares the hosts' variables.

    if name in ours:
        return f"is under a table, and {name} is set twice"
    if name == "HOME" or any(variable.name == name for variable in settings.VARIABLES):
        return "cannot be set in this file, only in the environment"
    meant = nearest(name, ours)
    is_meant = name.startswith(PREFIXES) or is_close(name, meant)
    return f"is not a setting ({f'did you mean {meant}?' if is_meant else '`heimdall-setup config` lists them'})"
