#!/usr/bin/env bats
load common

setup() {
    scratch_setup
    export HEIMDALL_NO_CLEANUP=1 HMD_GATE_MARGIN=1000T
    build='{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"npm run build"}}'
}

@test "a denial is one JSON line at exit 0" {
    run -0 --separate-stderr heimdall-hook --host claude <<<"$build"
    [ "${#lines[@]}" = 1 ]
    [[ $(json 'd["reason"].splitlines()[-1]') == "heimdall-gate allow "* ]]
}

@test "the wrapper answers in an ASCII locale, with a BOM and CRLF" {
    run -0 --separate-stderr env LC_ALL=C PYTHONUTF8=0 "$CHECKOUT/bin/heimdall-hook" --host=codex --wait=0 \
        < <(printf '\357\273\277%s\r\n' "${build/build/build -- é}")
    [ "$(json '"build -- \xe9" in d["systemMessage"]')" = True ]
}

@test "bad usage exits 0 with nothing on stdout" {
    for arguments in "--host nosuch" "--host" "--nosuch"; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr heimdall-hook $arguments <<<"$build"
        [ -z "$output" ]
        # shellcheck disable=SC2154
        [[ $stderr == *Error* ]]
    done
}

@test "closed or full streams and a deleted folder still exit 0" {
    heimdall-hook --host claude <&-
    heimdall-hook --host claude --wait 0 <<<"$build" >&- 2>&-
    heimdall-hook --host claude --wait 0 <<<"$build" >/dev/full 2>/dev/full
    rmdir "$PWD"
    run -0 --separate-stderr heimdall-hook --host claude --wait 0 <<<"$build"
    [ "$(json 'd["decision"]')" = block ]
}

@test "help and version" {
    run -0 heimdall-hook -h
    [[ $output == *--host*Examples:* ]]
    run -0 heimdall-hook --version
    [[ $output == "heimdall-hook "[0-9]* ]]
}
