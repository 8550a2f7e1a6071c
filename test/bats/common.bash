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
