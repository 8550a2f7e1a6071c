"""`config`: the value of each setting that is in force, and where it came from."""

from heimdall import settings
from heimdall.base.record import Record
from heimdall.cli.views import output
from heimdall.cli.views.tables import show_table
from heimdall.config_faults import all_faults

_DEFAULT, _FILE, _VARIABLE, _MARKER = "default", "file", "variable", "marker file"


class _Row(Record):
    name: str
    value: object
    source: str
    origin: str | None  # the variable, the file and line, or the marker file
    note: str | None
    default: str
    meaning: str


def show_config(as_json: bool) -> int:
    output.check_settings(*settings.PREFIXES)
    variables = [settings.HOME, *settings.FILE_SETTINGS.values()]
    rows, config = list(map(_row, variables)), settings.config_file()
    if as_json:
        document = {"file": settings.config_path(), "exists": config is not None, "problems": all_faults()}
        output.say_json(document | {"settings": [row._asdict() for row in rows]})
        return 0
    state = " (there is none)" if not config else " (broken, so not used)" if config.fault else ""
    output.say(f"Settings are read from {settings.config_path()}{state}", "")
    show_table(("NAME", "VALUE", "SOURCE"), list(map(_cells, variables, rows)))
    return 0


def _row(variable: settings.Variable) -> _Row:
    given, config = variable.winner(), settings.config_file()
    usual, value = _usual(variable), _in_force(variable)
    source, origin, note = _DEFAULT, None, None
    if _marker_decides(variable):
        source, origin = _MARKER, settings.marker_path(variable)
    elif value != usual:
        note = "the safe choice, while a fault stands"
    elif given and given.entry and config:
        source, origin = _FILE, config.place(given.entry.line)
    elif given:
        source, origin = _VARIABLE, given.variable.name
    if given and given.variable is not variable:
        note = f"as {given.variable.name}"
    return _Row(variable.name, _plain(value), source, origin, note, variable.default, variable.meaning)


def _marker_decides(variable: settings.Variable) -> bool:
    if variable is settings.AUTO_STRAYS:
        return settings.ends_strays_unasked() and not variable.is_set()
    return variable in settings.OPT_OUTS and not _usual(variable) and settings.has_marker(variable)


def _usual(variable: settings.Variable) -> object:
    """What it would be with no marker file and no fault."""
    if variable is settings.TMP_ROOTS and not variable.is_set():
        return settings.default_temp_roots()
    return variable.get()


def _in_force(variable: settings.Variable) -> object:
    if variable is settings.TMP_ROOTS:
        return settings.temp_roots()
    if variable is settings.AUTO_STRAYS:
        return settings.ends_strays_unasked()
    if variable is settings.BRAKE:
        return settings.brake_mode() or variable.get()
    if isinstance(variable, settings.Switch) and variable in settings.OPT_OUTS:
        return settings.opted_out(variable)
    return variable.get()


def _plain(value: object) -> object:
    if isinstance(value, frozenset):
        return sorted(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _cells(variable: settings.Variable, row: _Row) -> tuple[str, ...]:
    if isinstance(row.value, bool):
        text = "on" if row.value else "off"
    elif isinstance(variable, settings.Size):
        text = str(variable.value())
    else:
        words = row.value if isinstance(row.value, list) else [row.value]
        text = " ".join(settings.home_as_tilde(str(word)) for word in words)
    where = settings.home_as_tilde(row.origin or "") if row.source != _VARIABLE else ""
    details = ", ".join(filter(None, (where, row.note)))
    return row.name, text or "(none)", f"{row.source} ({details})" if details else row.source
