#!/usr/bin/env bats
load common

setup() {
    scratch_setup
    export HMD_GC_WORKTREE_MIN_AGE_MIN=0
    git init -qb main && echo dist >.gitignore && git add . && git commit -qm Start
    git worktree add -qb spike ".worktrees/my spike"
    mkdir ".worktrees/my spike/dist" && echo draft >".worktrees/my spike/dist/notes.md"
    heimdall-cleanup --apply -q
}

@test "--undo takes its PATH in any position" {
    run -0 heimdall-cleanup ".worktrees/my spike" --repo . --undo -n
    run -0 heimdall-cleanup --undo=".worktrees/my spike" -n
    run -0 heimdall-cleanup --undo --json -- ".worktrees/my spike"
    [ "$(json 'd["items"][0]["decision"]')" = restore ]
    [ "$(cat ".worktrees/my spike/dist/notes.md")" = draft ]
}

@test "--empty-undo frees it, and --undo then says that nothing is held" {
    run -0 --separate-stderr heimdall-cleanup --empty-undo
    [ "$output" = "Emptied 1 worktree held for undo, 6 B" ]
    run -1 heimdall-cleanup --undo
    [[ $output == *"nothing is held"* && ! -e .git/heimdall-undo ]]
}

@test "bad usage exits 2 and changes nothing" {
    usage_error heimdall-cleanup --undo --apply
    usage_error heimdall-cleanup --undo --empty-undo
    usage_error heimdall-cleanup --path x
    HMD_GC_UNDO_DAYS=soon usage_error heimdall-cleanup --empty-undo
    [ -d .git/heimdall-undo ]
}
