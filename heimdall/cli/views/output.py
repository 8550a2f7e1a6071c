"""What every command prints through: results on stdout, one-line notices on stderr."""

import os
import sys

from heimdall import cli, settings
from heimdall.base.errors import UsageError
from heimdall.base.text import printable

_named: set[str] = set()


def say(*lines: str) -> None:
    """Print lines. Control characters in them, newlines included, are spelled out."""
    sys.stdout.write("".join(printable(line) + "\n" for line in lines))


def say_styled(*lines: tuple[str, str | None]) -> None:
    """Print lines, each in its Rich style if this is a terminal."""
    if not is_terminal():
        say(*(line for line, _ in lines))
        return
    from heimdall.cli.views.terminal import console

    terminal = console()
    for line, style in lines:
        terminal.print(printable(line), style=style, soft_wrap=True)


def say_diff(lines: list[str]) -> None:
    """A unified diff of one file, whose first two lines name it."""
    colours = {"+": "green", "-": "red", "@": "cyan"}
    say_styled(*((line, "bold" if number < 2 else colours.get(line[:1])) for number, line in enumerate(lines)))


def say_json(document: object) -> None:
    from heimdall.base import fastjson

    sys.stdout.write(fastjson.dumps(document) + "\n")


def warn(*messages: str) -> None:
    """A line on stderr for each. A stderr that is closed or full must not stop the work."""
    try:
        sys.stderr.write("".join(f"{cli.program}: {printable(message)}\n" for message in messages))
        sys.stderr.flush()
    except OSError:
        pass


def is_terminal(stream: object = None) -> bool:
    """Whether a person is looking, so that Rich is worth loading. The default stream is stdout."""
    isatty = getattr(stream or sys.stdout, "isatty", None)
    return bool(isatty and isatty()) and os.environ.get("TERM") != "dumb"


def can_show(text: str) -> bool:
    """False in a locale that lacks some of these characters."""
    try:
        text.encode(sys.stdout.encoding)
    except UnicodeEncodeError:
        return False
    return True


def bar(used_pct: int, cells: int) -> tuple[str, str]:
    """The filled part and the rest."""
    full, empty = "█░" if can_show("█░") else "#."
    filled = round(min(used_pct, 100) * cells / 100)
    return full * filled, empty * (cells - filled)


def check_settings(*prefixes: str, mutating: bool = False, needs_home: bool = True, is_a_way_out: bool = False) -> None:
    """Name bad values of the settings with these prefixes, and every fault of `config.toml`.

    A mutating mode refuses to run with such a value or a broken file. The file never bars a way out of Heimdall's hold.
    """
    problems = (settings.problems if needs_home else settings.bad_values)(*prefixes)
    refusals, ignored = (problems, []) if mutating else ([], problems)
    if config := settings.config_file():
        from heimdall.config_faults import config_faults

        refusals = [fault for fault in refusals if not (is_a_way_out and fault == config.fault)]
        known = {*refusals, *ignored}
        ignored += [fault for fault in config_faults() if fault not in known]
    whole_file = config.fault if config else None
    # The live view checks again at each action, and must not write over its screen.
    news = [fault for fault in ignored if fault not in _named]
    _named.update(news)
    warn(*(f"{fault}; ignoring {'the file' if fault == whole_file else 'it'}" for fault in news))
    if refusals:
        remedy = "Fix it" if whole_file in refusals else "Fix or unset it"
        raise UsageError(f"{'; '.join(refusals)}; nothing was changed. {remedy} and run again")


def agrees(question: str) -> bool:
    sys.stdout.flush()
    sys.stderr.write(question)
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes")
