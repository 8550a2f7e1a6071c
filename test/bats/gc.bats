#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr
load common

setup() {
    scratch_setup
    stale "$TMPDIR/hmd-1" 2048
    stale "$HOME/.heimdall/presence-keeper/a__b.pid"
    stale "$HOME/.heimdall/stop-hook/reminded-c"
    stale "$HOME/.heimdall/logs/big.log" 2000000
    claude_versions
    git init -qb main && git commit -qm Start --allow-empty && git worktree add -q .claude/worktrees/agent-1
    export HMD_GC_WORKTREE_MIN_AGE_MIN=0
}

FREED="freed 1 worktree(s), 1 orphan pidfile(s) (kept 0 live keeper(s)), 1 temp file(s) ~2KB, 1 stop-hook marker(s), \
1 log(s) rotated, 1 retired claude version(s) ~3MB (kept 3 in use)"

kinds() {
    run -0 heimdall-gc --dry-run --json "$@"
    json '" ".join(sorted({item["kind"] for item in d["items"]}))'
}

@test "the receipt goes to stdout and the decisions to stderr, alike for a dry run" {
    run -0 --separate-stderr heimdall-gc -n
    [[ $output == "heimdall-gc (dry-run): $FREED" && $stderr == *"reap 2.1.1 "* && $stderr == *"keep 2.1.4 "* ]]
    run -0 --separate-stderr heimdall-gc run
    [ "$output" = "heimdall-gc: $FREED" ]
    run -0 --separate-stderr heimdall-gc
    [[ $output == "heimdall-gc: freed 0 worktree(s), 0 orphan"*"0 log(s) rotated, 0 retired"* ]]
}

@test "each word and its alias selects its step" {
    [ "$(kinds worktrees)" = worktree ]
    [ "$(kinds procs) $(kinds processes)" = "pidfile pidfile" ]
    [ "$(kinds temp) $(kinds temp-files)" = "log marker temp log marker temp" ]
    [ "$(kinds ccversions) $(kinds cc-versions)" = "version version" ]
    [ "$(kinds run --quick)" = "log marker pidfile temp" ]
}

@test "--json gives every item's path, bytes, decision and reason" {
    run -0 heimdall-gc --json
    [ "$(json 'all({"path", "bytes", "decision", "reason"} <= item.keys() for item in d["items"])')" = True ]
    [ "$(json 'd["dry_run"], len(d["items"])')" = "(False, 9)" ]
}

@test "--quiet prints nothing" {
    run -0 heimdall-gc run --quick --quiet
    [[ -z $output && ! -e $TMPDIR/hmd-1 && -d .claude/worktrees/agent-1 ]]
}

@test "--home and --repo point it elsewhere" {
    mv "$HOME/.heimdall" "$HOME/other home"
    cd "$HOME"
    run -0 --separate-stderr heimdall-gc --home "other home" --repo="$OLDPWD"
    [ "$output" = "heimdall-gc: $FREED" ]
}

@test "a TTL of 0 takes a new file" {
    touch "$TMPDIR/hmd-new"
    HMD_GC_TEMP_TTL_MIN=0 heimdall-gc temp -q
    [ ! -e "$TMPDIR/hmd-new" ]
}

@test "the opt-outs hold when gc is called directly" {
    HEIMDALL_NO_CLEANUP=Yes run -0 heimdall-gc run
    [[ $output == *HEIMDALL_NO_CLEANUP* ]]
    touch "$HOME/.heimdall/no-cleanup"
    run -0 heimdall-gc run --quick --quiet
    [[ -z $output && -e $TMPDIR/hmd-1 ]]
}

@test "bad usage exits 2 and changes nothing" {
    usage_error heimdall-gc nonsense
    usage_error heimdall-gc --dry
    usage_error heimdall-gc run temp
    usage_error heimdall-gc --home ""
    usage_error heimdall-gc --home /
    [ -e "$TMPDIR/hmd-1" ]
}
