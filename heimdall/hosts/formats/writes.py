"""What a call of any file tool is about to change."""

from __future__ import annotations

from heimdall.base.errors import HeimdallError
from heimdall.hosts.formats.edits import Change, tool_changes
from heimdall.known.hosts import PATCH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.hosts.formats.events import Event


def changes_of(event: Event) -> list[Change]:
    arguments = event.payload.get("tool_input")
    if not isinstance(arguments, dict):
        raise HeimdallError("the payload has no `tool_input` object")
    if event.tool != PATCH:
        return tool_changes(event.tool or "", arguments)
    from heimdall.hosts.formats.patch import patch_changes

    return patch_changes(arguments)
