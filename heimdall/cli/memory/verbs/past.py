"""`import --transcripts`."""

from heimdall.base.errors import HeimdallError
from heimdall.base.files import working_folder
from heimdall.base.text import plural
from heimdall.cli.memory.call import Call, update_index
from heimdall.cli.views import output
from heimdall.cli.views.progress import Progress
from heimdall.hosts import past
from heimdall.hosts.hook.memory.pending import waiting_requests
from heimdall.known.hosts import HOSTS
from heimdall.memory.consolidation import consolidate
from heimdall.memory.privacy.tracked import store_for_prompts, tracked_notice
from heimdall.memory.store import open_store

_MOST_WARNINGS = 5


def import_transcripts(call: Call) -> None:
    if not (folder := working_folder()):
        raise HeimdallError("the current folder no longer exists; change to the project's")
    transcripts, faults = past.transcripts_for(folder)
    output.warn(*(f"warning: passed over {fault}" for fault in faults))
    if not transcripts:
        nothing = {"added": {}, "unchanged": {}, "hosts": {}, "transcripts": 0}
        call.answer(nothing, ["No host has a transcript of a session in this project."])
        return
    is_held = (target := store_for_prompts(call.path)) != call.path
    with open_store(target, create=True) if is_held else call.write() as db:
        done = past.Import(db, waiting_requests(call.path))
        with Progress("importing", sum(transcript.size for transcript in transcripts)) as advance:
            done.run(transcripts, advance)
        with Progress("consolidating", done.added.total()) as advance:
            for session in () if is_held else done.sessions:
                consolidate(db, session, advance)
        update_index(db)
    output.warn(*(f"warning: passed over {fault}" for fault in done.faults[:_MOST_WARNINGS]))
    if is_held:
        output.warn(f"warning: {tracked_notice(call.path)}")
    added, sessions = +done.added, len(set(done.sessions))
    by_host = ", ".join(f"{HOSTS[host].title} {count}" for host, count in added.items())
    line = f"Imported {plural(added.total(), 'exchange')} of {plural(sessions, 'session')} ({by_host})."
    document = {
        "added": {"session": sessions, "interaction": added.total()} if added else {},
        "unchanged": {"interaction": done.known} if done.known else {},
        "hosts": dict(added),
        "transcripts": len(transcripts),
    }
    known = f" Already there: {plural(done.known, 'exchange')}." if done.known else ""
    call.answer(document, [(line if added else "Imported nothing.") + known])
