"""A plan's worktrees by repository: what can go, and what stays and why."""

import os

from heimdall.base.files import is_within
from heimdall.base.text import plural
from heimdall.base.units import format_size
from heimdall.cli.views import output, plan_view
from heimdall.cli.views.tables import show_table
from heimdall.reclaim.kinds import WORKTREE
from heimdall.reclaim.plan import Item, Plan, Scope
from heimdall.reclaim.worktrees.listing import find_repositories, list_worktrees
from heimdall.settings import home_as_tilde

_HEADERS = ("REPOSITORY", "WORKTREE", "FREES", "WHY")


def by_repository(plan: Plan, scope: Scope) -> dict[str, list[Item]]:
    items = {item.path: item for item in plan.items if item.kind == WORKTREE.name}
    return {
        repository.primary: [items[tree.path] for tree in list_worktrees(repository) if tree.path in items]
        for repository in find_repositories(scope.repos)[0]
    }


def document(repositories: dict[str, list[Item]]) -> list[dict[str, object]]:
    return [
        {"path": path, "bytes": _freed_bytes(items), "items": list(map(plan_view.item_document, items))}
        for path, items in repositories.items()
    ]


def show(repositories: dict[str, list[Item]]) -> None:
    rows: list[tuple[str, ...]] = []
    for path, items in sorted(repositories.items(), key=lambda pair: -_freed_bytes(pair[1])):
        for position, item in enumerate(sorted(items, key=lambda item: (not item.is_taken, item.path))):
            name = os.path.relpath(item.path, path) if is_within(item.path, path) else home_as_tilde(item.path)
            size = ">" * item.is_lower_bound + format_size(item.size_bytes) if item.is_taken else "stays"
            rows.append(("" if position else home_as_tilde(path), name, size, item.reason))
    output.say("")
    if rows:
        show_table(_HEADERS, rows)
    bare = sum(not items for items in repositories.values())
    output.say(f"{plural(len(repositories), 'repository', 'repositories')} seen, {bare} with no worktree to judge.")


def _freed_bytes(items: list[Item]) -> int:
    return sum(item.size_bytes or 0 for item in items if item.is_taken)
