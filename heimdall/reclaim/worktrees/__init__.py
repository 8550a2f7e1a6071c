"""Planning which git worktrees can go. Nothing here writes to a repository."""
