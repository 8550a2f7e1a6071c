"""Proving that commits are in the base branch: by ancestry, or by patch-id after a squash or rebase merge.

All tips are examined together, so the number of git processes hardly grows with the number of worktrees.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator

from heimdall.base.errors import HeimdallError
from heimdall.reclaim.worktrees.git import git, git_lines

ANCESTRY, SQUASH, REBASE = "ancestry", "a squash merge", "a rebase merge"
MAX_BASE_COMMITS = 2000
MAX_OWN_COMMITS = 500
_DIFF_TREE = (
    *("diff-tree", "--stdin", "--always", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"),
    "--ignore-submodules=none",
)

# "commit parent": the difference between the two.
Change = str


def how_merged(git_dir: str, base: str, tips: Collection[str]) -> dict[str, str]:
    """For each tip that is in `base`, how it got there. All are commit ids."""
    rows = [line.split() for line in git_lines(git_dir, "rev-list", "--parents", "--stdin", stdin=[*tips, f"^{base}"])]
    parents = {row[0]: row[1:] for row in rows}
    merged = {tip: ANCESTRY for tip in tips if tip not in parents}
    routes = {tip: found for tip in tips if tip in parents and (found := _routes(git_dir, base, tip, parents))}
    if not routes:
        return merged
    forks = {route[SQUASH][0].split()[1] for route in routes.values()}
    own_changes = {change for route in routes.values() for changes in route.values() for change in changes}
    own_ids, landed = _patch_ids_and_twins(git_dir, own_changes, _base_changes(git_dir, base, forks))
    for tip, route in routes.items():
        for how, changes in route.items():
            needed = Counter(own_ids.get(change) for change in changes)
            if all(patch in landed for patch in needed):
                # A commit from before the fork is no merge of ours: the branch may re-apply what was reverted.
                since_fork = set(git_lines(git_dir, "rev-list", f"--max-count={MAX_BASE_COMMITS}", base, f"^{tip}"))
                if all(len(landed[patch] & since_fork) >= count for patch, count in needed.items()):
                    merged.setdefault(tip, how)
                    break
    return merged


def _routes(git_dir: str, base: str, tip: str, parents: dict[str, list[str]]) -> dict[str, list[Change]]:
    """For each kind of merge, the changes that the base would then hold."""
    own, seen = [tip], {tip}
    for commit in own:
        own += [parent for parent in parents[commit] if parent in parents and parent not in seen]
        seen.update(parents[commit])
        if len(own) > MAX_OWN_COMMITS:
            return {}
    forks = seen.difference(own)
    if not forks:
        return {}
    fork = forks.pop() if len(forks) == 1 else git_lines(git_dir, "merge-base", base, tip)[0]
    routes = {SQUASH: [f"{tip} {fork}"]}
    # A merge commit can hold changes of its own that no rebased commit has.
    if len(own) > 1 and all(len(parents[commit]) == 1 for commit in own):
        routes[REBASE] = [f"{commit} {parents[commit][0]}" for commit in own]
    return routes


def _base_changes(git_dir: str, base: str, forks: set[str]) -> list[Change]:
    try:
        oldest = git_lines(git_dir, "merge-base", "--octopus", *forks) if len(forks) > 1 else list(forks)
    except HeimdallError:
        oldest = []  # The base has several roots.
    limits = (f"--max-count={MAX_BASE_COMMITS}", "--min-parents=1", "--max-parents=1")
    return git_lines(git_dir, "rev-list", "--parents", *limits, base, *(f"^{commit}" for commit in oldest))


def _patch_ids_and_twins(
    git_dir: str, own: set[Change], in_base: list[Change]
) -> tuple[dict[Change, bytes], dict[bytes | None, set[str]]]:
    """The patch-ids of our changes, and the base's commits by patch-id. Only changes to the same files are diffed."""
    files = {change: tuple(lines) for change, lines in _diffs(git_dir, [*own, *in_base], "--raw")}
    names = {change: tuple(line.partition(b"\t")[2] for line in lines) for change, lines in files.items()}
    shared = {names[change] for change in own} & {names[change] for change in in_base} - {()}
    wanted = [change for change, touched in names.items() if touched in shared]
    # One line of context, so that the base's own edits nearby do not hide a merge.
    ids = {change: patch_id(lines) for change, lines in _diffs(git_dir, wanted, "--patch", "--full-index", "-U1")}
    landed: dict[bytes | None, set[str]] = {}
    for change in in_base:
        if change in ids:
            landed.setdefault(ids[change], set()).add(change.split()[0])
    return ids, landed


def _diffs(git_dir: str, changes: list[Change], *form: str) -> Iterator[tuple[Change, list[bytes]]]:
    """git heads each diff with its commit's id, which no line of a diff can be."""
    # git remembers the parent that it was given for a commit, so every request names one.
    request = "".join(f"{change}\n" for change in changes).encode()
    lines = git(git_dir, *_DIFF_TREE, *form, stdin=request).split(b"\n")[:-1] if changes else []
    starts: list[int] = []
    for change in changes:
        try:
            starts.append(lines.index(change.split()[0].encode(), starts[-1] + 1 if starts else 0))
        except ValueError:
            raise HeimdallError("git diff-tree left a commit out") from None
    for change, start, end in zip(changes, starts, [*starts[1:], len(lines)], strict=False):
        yield change, lines[start + 1 : end]


def patch_id(patch: list[bytes]) -> bytes:
    """A hash that ignores line numbers. Unlike `git patch-id` it keeps white space, which can be the change."""
    digest = hashlib.sha256()
    blobs = b""
    for line in patch:
        if line.startswith(b"index "):
            blobs = line
        elif line.startswith(b"Binary files "):
            digest.update(blobs + b"\n")
        else:
            digest.update(b"@@\n" if line.startswith(b"@@ ") else line + b"\n")
    return digest.digest()
