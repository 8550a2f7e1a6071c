# shellcheck shell=bash
# Loaded by every bats file. test/run starts bats inside test/sandbox.
bats_require_minimum_version 1.5.0

CHECKOUT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd -P)
export CHECKOUT

# Call first in setup(): the tripwire, then a fresh home, temp root and working folder.
scratch_setup() {
    if [ ! -e /tmp/.heimdall-sandbox ]; then
        local reason="it needs private namespaces: run it through test/run or test/sandbox"
        [ -z "${CI:-}" ] || { echo "CI may not skip this test: $reason" && return 1; }
        skip "$reason"
    fi
    export HOME=$BATS_TEST_TMPDIR/home TMPDIR=$BATS_TEST_TMPDIR/tmp
    export HMD_GC_TMP_ROOTS=$TMPDIR
    mkdir -p "$HOME" "$TMPDIR" "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

# json EXPRESSION: evaluate Python on the document `d` that the last `run` printed.
json() {
    # shellcheck disable=SC2154  # bats sets $output
    python -c 'import json, sys; d = json.load(sys.stdin); print(eval(sys.argv[1]))' "$1" <<<"$output"
}

# orphan NAME...: start a Python script of that name with no parent, and add its pid to $ORPHANS.
orphan() {
    local script=$BATS_TEST_TMPDIR/scripts/$1 pid
    mkdir -p "${script%/*}"
    echo 'import time; print(flush=True); time.sleep(600)' >"$script"
    pid=$(python -S "$script" </dev/null >"$script.ready" 2>&1 3>&- & echo $!)
    until [ -s "$script.ready" ]; do sleep 0.01; done
    rm "$script.ready"
    ORPHANS+=("$pid")
}

end_orphans() {
    [ -z "${ORPHANS[*]:-}" ] || kill -9 "${ORPHANS[@]}" 2>/dev/null || true
}

is_alive() {
    grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# stale PATH [BYTES]: a file from last month.
stale() {
    mkdir -p "$(dirname "$1")"
    head -c "${2:-1}" /dev/zero | tr '\0' x >"$1"
    touch -d '30 days ago' "$1"
}

# Four versions of 3 MiB, of which only the oldest can go.
claude_versions() {
    for minor in 1 2 3 4; do stale "$HOME/.local/share/claude/versions/2.1.$minor" 3145728; done
    mkdir -p "$HOME/.local/bin"
    ln -s "$HOME/.local/share/claude/versions/2.1.4" "$HOME/.local/bin/claude"
}

# Thresholds that no machine reaches, so that the grades do not depend on the one that runs the tests.
healthy_thresholds() {
    export HMD_SYSMON_{DISK,SWAP}_{WARN,CRIT}_PCT=101 HMD_SYSMON_WIRED_WARN_PCT=101 HMD_SYSMON_PSI_{WARN,CRIT}=101
    export HMD_SYSMON_AVAIL_{WARN,CRIT}_PCT=0 HMD_CLEANUP_REBOOT_{SWAP,WIRED}_PCT=101
}

# usage_error COMMAND...: exit 2, a message, and nothing on stdout.
usage_error() {
    run -2 --separate-stderr "$@"
    # shellcheck disable=SC2154  # bats sets $stderr
    [ -z "$output" ] && [ -n "$stderr" ]
}
