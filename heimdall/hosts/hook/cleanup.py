"""Cleanup's handlers: its advice, its run in the background, and the record by which it later tells a stray."""

import os

from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import wrap_status
from heimdall.known.hosts import SESSION_START
from heimdall.settings import ends_strays_unasked
from heimdall.system.detach import detach
from heimdall.system.live_sessions import find_host_process


def note_owner(event: Event) -> None:
    from heimdall.health.strays.session_owners import record_owner

    record_owner(event.session, event.host.name)


def note_repository(event: Event) -> None:
    from heimdall.base.project import checkout_root, project_root
    from heimdall.system.projects_seen import note_project

    if (root := project_root(event.folder)) and (checkout := checkout_root(root) or checkout_root(event.folder)):
        note_project(checkout)


def advise(_: Event) -> str | None:
    from heimdall.health.advice import advise_line

    line = advise_line()
    return line and wrap_status(line)


def collect(event: Event) -> None:
    # A session's start takes no worktree, so that run cannot overtake the session's own record.
    depth = ("--quick",) if event.kind == SESSION_START else ()
    repository = ("--repo", event.folder) if os.path.isdir(event.folder) else ()
    host = find_host_process() if event.kind != SESSION_START and ends_strays_unasked() else None
    detach("heimdall-cleanup", "--auto", *depth, *repository, *(("--after", str(host.pid)) if host else ()))
