"""`heimdall-gate`. Its verdict is asked for before every build, and its waiters share the memory that they wait for."""

from __future__ import annotations

from heimdall.cli.launcher import launch


def main() -> None:
    launch("heimdall-gate", "heimdall.cli.gate.app", _shortcut)


def _shortcut(arguments: list[str]) -> int | None:
    if arguments[:1] == ["run"]:
        given, rest = _leading_options(arguments[1:], valued=("--need", "--timeout", "--max"))
        command = rest[1:] if rest[:1] == ["--"] else rest
        if not command or (command is rest and rest[0].startswith("-")):
            return None
        from heimdall.cli.gate.run import run

        return run(command, given.get("--need"), given.get("--timeout"), given.get("--max"))
    given, rest = _leading_options(arguments, valued=("--agents", "--need"), flags=("--json", "--no-record"))
    if rest:
        return None
    from heimdall.cli.gate.check import check

    return check("--json" in given, "--no-record" not in given, given.get("--agents"), given.get("--need"))


def _leading_options(
    words: list[str], valued: tuple[str, ...], flags: tuple[str, ...] = ()
) -> tuple[dict[str, str], list[str]]:
    """The known options at the front, and whatever follows them."""
    given = {}
    while words:
        name, equals, value = words[0].partition("=")
        if words[0] in flags or (name in valued and equals):
            given[name], words = value, words[1:]
        elif name in valued and len(words) > 1:
            given[name], words = words[1], words[2:]
        else:
            break
    return given, words
