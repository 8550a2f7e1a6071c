"""The verbs that move a whole store or serve it: `export`, `import` and `mcp`."""

import os
import sys
from collections.abc import Iterable, Iterator

from heimdall.base import fastjson
from heimdall.base.errors import HeimdallError, UsageError, describe
from heimdall.base.files import write_atomically
from heimdall.base.text import plural
from heimdall.cli.memory.call import Call, update_index
from heimdall.cli.memory.verbs.upkeep import counted, warn_of_kept_preferences
from heimdall.cli.views import output
from heimdall.cli.views.progress import Progress
from heimdall.guard.notes.folder import read_notes
from heimdall.memory import location
from heimdall.memory.store import transaction
from heimdall.memory.transfer.notes import import_notes, note_text

_SQLITE_HEADER = b"SQLite format 3\0"


def export(call: Call, file: str, form: str) -> None:
    from heimdall.memory.transfer.export import json_lines, row_count
    from heimdall.memory.transfer.markdown import markdown_lines

    to_stdout, markdown = file == "-", form == "markdown"
    if not to_stdout:
        own_files = [os.path.realpath(call.path) + suffix for suffix in location.SUFFIXES]
        if os.path.realpath(file) in own_files or _is_database(file):
            raise HeimdallError(f"{file} is a database; export to another file")
    with call.read_with_prompts() as db, transaction(db, write=False):
        total = row_count(db)
        # On one terminal, a bar would be drawn through the text.
        with Progress("exporting", total, hidden=to_stdout and output.is_terminal()) as advance:
            lines = markdown_lines(db, advance) if markdown else json_lines(db, advance)
            if not to_stdout:
                _write_file(file, lines)
            elif not call.as_json:
                sys.stdout.writelines(line + "\n" for line in lines)
            elif markdown:
                print(fastjson.dumps({"markdown": "\n".join(lines)}))
            else:
                sys.stdout.writelines(_one_document(lines))
    if not to_stdout:
        call.answer({"path": file, "rows": total}, [f"Exported {plural(total, 'row')} to {file}."])


def _one_document(lines: Iterator[str]) -> Iterator[str]:
    yield '{"records":[' + next(lines, "")
    yield from ("," + line for line in lines)
    yield "]}\n"


def _is_database(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _write_file(path: str, lines: Iterable[str]) -> None:
    """A new file is as private as the store, and an earlier export survives a failed one."""
    content = (f"{line}\n".encode() for line in lines)
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.writelines(content)
        else:
            write_atomically(path, content)
    except OSError as error:
        raise HeimdallError(f"cannot write {path}: {error.strerror}") from error


def import_path(call: Call, source: str | None, transcripts: bool = False) -> None:
    if (source is None) != transcripts:
        raise UsageError("import needs either a file, a folder or --transcripts")
    if source is None:
        from heimdall.cli.memory.verbs.past import import_transcripts

        import_transcripts(call)
        return
    if source != "-" and os.path.isdir(source):
        _import_notes(call, source)
        return
    from heimdall.memory.transfer.merging import Merge
    from heimdall.memory.transfer.reading import stage

    if _is_database(source):
        raise HeimdallError(f"{source} is a database; export it first, with `heimdall-memory export --db` and its path")
    try:
        with open(0 if source == "-" else source, "rb", closefd=source != "-") as file:
            size = os.fstat(file.fileno()).st_size or None
            with Progress("checking", size) as advance:
                staged = stage(file, "stdin" if source == "-" else source, advance)
    except OSError as error:
        raise HeimdallError(f"cannot import {source}: {describe(error).removesuffix(f': {source}')}") from error
    if location.is_tracked(call.path) and (withheld := staged.drop_prompts()):
        output.warn(
            f"warning: git tracks {call.path}, so {plural(withheld, 'row')} with prompts were left out; "
            "untrack it with `git rm --cached` and import again"
        )
    with call.write() as db:
        with Progress("importing", sum(spool.count for spool in staged.rows.values())) as advance:
            merge = Merge(db, staged, advance)
            merge.run()
        update_index(db)
    if staged.ignored_keys:
        output.warn(f"warning: ignored keys that are no column: {', '.join(sorted(staged.ignored_keys)[:10])}")
    warn_of_kept_preferences(merge.kept_preferences)
    line = f"Imported {counted(merge.added)}."
    if merge.known:
        line += f" Already there: {counted(merge.known)}."
    call.answer({"added": dict(+merge.added), "unchanged": dict(merge.known)}, [line])


def _import_notes(call: Call, folder: str) -> None:
    folder = os.path.realpath(folder)
    notes = [note_text(*note) for note in read_notes(folder)]
    with call.write() as db:
        outcomes = import_notes(db, folder, notes)
        update_index(db)
    counts = {outcome: outcomes[outcome] for outcome in ("added", "updated", "unchanged", "retired")}
    listed = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    call.answer({"notes": counts}, [f"Notes: {listed}."])


def mcp(call: Call) -> None:
    try:
        from heimdall.cli.memory.verbs.mcp_server import serve
    except ImportError as error:
        from heimdall.hosts.installation import MCP_SDK, sdk_install_command

        raise HeimdallError(
            f"the MCP server needs the package {MCP_SDK} ({error}); install Heimdall with its `mcp` extra, "
            f"or run: {sdk_install_command()}"
        ) from error
    serve(call._replace(db=call.path), call.project_folder or "")
