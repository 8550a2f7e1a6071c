"""Prompts for a store that git tracks. They are held in a store beside its copy, until `restore` can bring them in."""

import os

from heimdall.base.errors import describe
from heimdall.base.text import shell_join
from heimdall.logs.debug import debug
from heimdall.memory import location
from heimdall.memory.copies import folders
from heimdall.memory.store import ForbiddenError


def store_for_prompts(store: str) -> str:
    if not location.is_tracked(store):
        return store
    debug("memory.prompts", decision="held back", reason="git tracks the store", store=store)
    try:
        return folders.held_in(folders.make_folder(store))
    except OSError as error:
        raise ForbiddenError(
            f"git tracks {store}, and the prompt cannot be held elsewhere: {describe(error)}"
        ) from error


def tracked_notice(store: str) -> str:
    folder, name = os.path.split(os.path.realpath(store))
    untrack = shell_join("git", "-C", folder, "rm", "--cached", "-f", f"{name}*")
    return (
        f"git tracks {store}, so prompts are held outside it, where `recall` finds them; "
        f"to bring them in, run `{untrack}` and `heimdall-memory restore`"
    )
