#!/usr/bin/env bats
# The proof that a report changes nothing: the tree, the processes and the system calls.
load common

setup() {
    scratch_setup
    command -v strace >/dev/null || { [ -z "${CI:-}" ] && skip "it needs strace"; }
    export HMD_GC_WORKTREE_MIN_AGE_MIN=0 HMD_STRAY_AGE_MIN_SEC=0 HMD_SYSMON_ORPHAN_CRIT=1 HMD_SYSMON_AVAIL_WARN_PCT=100
    for name in logs/old.log vis-cache/a .sigil-cache/b stop-hook/reminded-c; do stale "$HOME/.heimdall/$name"; done
    stale "$HOME/.heimdall/logs/big.log" 2000000
    stale "$HOME/.claude/debug/a.txt"
    stale "$TMPDIR/hmd-1"
    stale "$HOME/.heimdall/presence-keeper/a__b.pid"
    echo 4000000 >"$HOME/.heimdall/presence-keeper/a__dead.pid"
    claude_versions
    git init -qb main && echo a >a && git add a && git commit -qm Start
    for name in merged squashed dirty gone; do git worktree add -q ".claude/worktrees/agent-$name"; done
    (cd .claude/worktrees/agent-squashed && echo b >b && git add b && git commit -qm Add)
    git merge -q --squash agent-squashed && git commit -qm Squash
    echo edit >.claude/worktrees/agent-dirty/a
    rm -r .claude/worktrees/agent-gone
    touch -d yesterday .claude/worktrees/*/a # git status would now rewrite each index
    orphan mock_cp.py
    CLAUDE_PID=4000000 orphan mcp_server.py
}
teardown() { end_orphans; }

tree() {
    find "$HOME" "$TMPDIR" "$PWD" -printf '%p %y %m %s %i %T@ %C@\n' | sort
}

# Prints every sign that the command changed something.
mutations() {
    local before trace=$BATS_TEST_TMPDIR/trace
    before=$(tree)
    strace -f -qq -o "$trace" -e signal=none -e trace=%file,%signal,kill,pidfd_send_signal,ftruncate,flock,fchmod \
        "$@" </dev/null >/dev/null 2>"$trace.err" || true
    grep -q 'execve(' "$trace" || echo "nothing was traced"
    grep -E 'internal error|Traceback|Usage:' "$trace.err" || true
    [ "$(tree)" = "$before" ] || echo "the tree changed"
    for pid in "${ORPHANS[@]}"; do is_alive "$pid" || echo "pid $pid died"; done
    grep -v '"/dev/null"' "$trace" | grep -E -e 'O_(WRONLY|RDWR|CREAT|TRUNC)' \
        -e '^[0-9]+ +(f?chmod|f?truncate|flock|link|symlink|mkdir|rmdir|unlink|rename|utime|t?g?kill|pidfd_send)' || true
}

@test "no read-only mode writes, deletes, locks or signals" {
    while read -r command; do
        # shellcheck disable=SC2086
        found=$(mutations $command)
        [ -z "$found" ] || { echo "$command: $found" && false; }
    done <<'MODES'
heimdall-sysmon
heimdall-sysmon --quiet
heimdall-sysmon --json
heimdall-sysmon --agents
heimdall-sysmon --prometheus
heimdall-sysmon --filter-orphans
heimdall-sysmon --reap --dry-run
heimdall-cleanup
heimdall-cleanup --json
heimdall-cleanup --quiet
heimdall-cleanup --advise
heimdall-cleanup --advise --verbose
heimdall-cleanup --deep
heimdall-cleanup --deep --apply
heimdall-cleanup --deep --apply --yes --dry-run
heimdall-cleanup --all-repos
heimdall-cleanup --all-repos --apply --dry-run
heimdall-sysmon --incidents
heimdall-sysmon --line
heimdall-cleanup --history
heimdall-cleanup --strays
heimdall-cleanup --strays --apply --yes --dry-run
heimdall-cleanup --apply --dry-run
heimdall-cleanup --auto --dry-run
heimdall-gc run --dry-run
MODES
}

@test "nor does a look at what is held for undo" {
    heimdall-gc worktrees -q
    heimdall-cleanup --undo --dry-run | grep -q 'Would restore.*agent-merged'
    for flags in "--undo --dry-run" "--undo .claude/worktrees/agent-merged -n --json" "--empty-undo -n" --verbose; do
        # shellcheck disable=SC2086
        found=$(mutations heimdall-cleanup $flags)
        [ -z "$found" ] || { echo "$flags: $found" && false; }
    done
}

@test "nor does --watch" {
    watch='import os, pty, sys
pid, terminal = pty.fork()
if not pid: os.execvp("heimdall-sysmon", ["heimdall-sysmon", "--watch"])
seen = b""
while b"RAM used" not in seen: seen += os.read(terminal, 4096)
os.write(terminal, b"\x03")
os.waitpid(pid, 0)'
    found=$(TERM=xterm mutations python -c "$watch" | grep -v -e /dev/pt || true)
    [ -z "$found" ] || { echo "$found" && false; }
}

@test "the same check catches --apply" {
    found=$(mutations heimdall-cleanup --apply)
    for sign in "the tree changed" "pid ${ORPHANS[0]} died" unlink rename O_CREAT SIGTERM; do
        [[ $found == *"$sign"* ]]
    done
}
