"""The memory server's entry among a host's MCP servers: JSON for most hosts, TOML for Codex."""

import json
import re
import tomllib
from typing import Any

from heimdall.hosts.setup.files.appended import append_lines, cut_lines
from heimdall.hosts.setup.files.json_text import BOM, JsonText
from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.hosts.setup.plan import CannotEdit, Draft
from heimdall.known.hosts import Setup

SERVER = "heimdall-memory"
_PLAIN = Setup()
_TOML_TABLE = re.compile(
    rf"(?:^|(?<=\A{BOM}))\[mcp_servers\.{SERVER}\][ \t]*\r?\n(?:[ \t]*(?:command|args)[ \t]*=.*\n?)+", re.MULTILINE
)
_NOT_OURS = f"has a `{SERVER}` MCP server that you wrote or changed; it was left as it is"


def json_snippet(program: str, setup: Setup) -> str:
    return json.dumps({setup.mcp_key: {SERVER: _entry(program, setup)}}, indent=2, ensure_ascii=False)


def toml_snippet(program: str) -> str:
    return f'[mcp_servers.{SERVER}]\ncommand = {json.dumps(program, ensure_ascii=False)}\nargs = ["mcp"]\n'


def add_to_json(file: SettingsFile, program: str, setup: Setup) -> str | None:
    path = setup.mcp_key, SERVER
    if (present := file.get(path)) is None:
        file.put(path[:1], _entry(program, setup), SERVER)
    elif not (its_program := _program_of(present, setup)):
        return _NOT_OURS
    elif its_program != program:
        file.replace((*path, "command", 0) if setup.mcp_command_is_a_list else (*path, "command"), program)
    return None


def remove_from_json(file: SettingsFile, setup: Setup) -> str | None:
    present = file.get((setup.mcp_key, SERVER))
    if not _program_of(present, setup):
        return None if present is None else _NOT_OURS
    file.take((setup.mcp_key, SERVER))
    return None


def add_to_toml(draft: Draft, program: str) -> str | None:
    others, present = _parse_toml(draft.text)
    if present == _entry(program):
        return None
    if present is not None and (remark := remove_from_toml(draft)):
        return remark
    newline = "\r\n" if "\r\n" in (draft.text or "") else "\n"
    append_lines(draft, toml_snippet(program).replace("\n", newline), newline)
    _check_toml(draft, others, _entry(program))
    return None


def remove_from_toml(draft: Draft) -> str | None:
    others, present = _parse_toml(draft.text)
    if not _program_of(present):
        return None if present is None else _NOT_OURS
    # Codex moves comments about when it edits this file, so the table is found by its header, not by markers.
    if table := _TOML_TABLE.search(draft.text or ""):
        cut_lines(draft, *table.span())
    _check_toml(draft, others, None)
    return None


def registered_program(text: str, is_toml: bool, setup: Setup) -> str | None:
    entry = (
        _parse_toml(text)[1] if is_toml else JsonText(text, True, setup.reads_last_commas).get((setup.mcp_key, SERVER))
    )
    return _program_of(entry, setup)


def _entry(program: str, setup: Setup = _PLAIN) -> dict[str, object]:
    command: dict[str, object] = {"command": program, "args": ["mcp"]}
    return dict(setup.mcp_fields) | ({"command": [program, "mcp"]} if setup.mcp_command_is_a_list else command)


def _program_of(entry: object, setup: Setup = _PLAIN) -> str | None:
    """None unless an install wrote the entry."""
    command = entry.get("command") if isinstance(entry, dict) else None
    program = command[0] if isinstance(command, list) and command else command
    is_ours = isinstance(program, str) and program.endswith(f"/{SERVER}") and entry == _entry(program, setup)
    return str(program) if is_ours else None


def _parse_toml(text: str | None) -> tuple[dict[str, Any], object]:
    """Everything but our server, and our server."""
    try:
        document = tomllib.loads((text or "").removeprefix(BOM), parse_float=str)
    except (ValueError, RecursionError) as error:
        raise CannotEdit(f"is not valid TOML ({error})") from None
    servers = document.setdefault("mcp_servers", {})
    return document, servers.pop(SERVER, None) if isinstance(servers, dict) else None


def _check_toml(draft: Draft, others: dict[str, Any], server: object) -> None:
    try:
        intact = _parse_toml(draft.text) == (others, server)
    except CannotEdit:
        intact = False
    if not intact:
        raise CannotEdit("lists `mcp_servers` in a form that cannot be edited table by table")
