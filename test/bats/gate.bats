#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016  # bats sets $stderr; the jobs expand their own variables
load common

setup() {
    scratch_setup
    # Green, and room for a job, however full the machine is.
    export HMD_GATE_YELLOW_PCT=101 HMD_GATE_RED_PCT=101 HMD_GATE_DEFAULT_NEED=1M HMD_GATE_MARGIN=0
}

@test "the zone and figures come first, then the cap" {
    run -0 --separate-stderr heimdall-gate
    [[ ${lines[0]} == "GREEN: "*"% of "* ]]
    [ "${lines[1]}" = "Safe to scale. Parallel cap 4." ]
    [ -z "$stderr" ]
}

@test "yellow is 1 and red is 2, with the largest processes" {
    run -1 env HMD_GATE_YELLOW_PCT=0 heimdall-gate
    [[ $output == YELLOW:*"Defer builds."*"Largest processes:"* ]]
    run -2 env HMD_GATE_RED_PCT=0 heimdall-gate
    [[ $output == RED:*"Sequential only."*"Largest processes:"* ]]
}

@test "--json has the documented keys" {
    run -0 heimdall-gate --json
    [ "$(json 'd["status"], d["agent"], d["memory_ids"], d["hogs"]')" = "('ready', 'meta-memory-guardian', [1], [])" ]
    [ "$(json '" ".join(d["outcome"])')" = "zone used_mb total_mb pct parallel_cap build_safe recovery_needed" ]
    [ "$(json '{"swap", "verdict", "trend", "reserved_mb"} <= set(d)')" = True ]
}

@test "--need answers with its exit code" {
    run -0 env HMD_GATE_RED_PCT=0 heimdall-gate --need '1.5 MiB'
    [[ $output == *"Fits: 1.5 MB;"* ]]
    run -1 heimdall-gate --agents 2 --need 100T
    [[ $output == *"Does not fit: 2 agents of 100 TB (200 TB); 0 would fit."* ]]
}

@test "bad usage is 2, with nothing on stdout and nothing run" {
    for arguments in "--need lots" "--need 0" "--agents -1" "--json status" "run" "run --nede 1G -- touch ran" \
        "run --max 2X -- touch ran" "run --timeout soon -- touch ran" "run --need 100T -- touch ran"; do
        # shellcheck disable=SC2086
        run -2 --separate-stderr heimdall-gate $arguments
        [ -z "$output" ]
        [ -n "$stderr" ]
    done
    [ ! -e ran ]
    [ ! -e "$HOME/.heimdall" ]
}

@test "a size with no unit is pointed out" {
    run -0 --separate-stderr heimdall-gate --need 512
    [[ $stderr == *"--need 512 has no unit"* ]]
}

@test "a bad variable is named; the verdict goes on and run refuses" {
    run -0 --separate-stderr env HMD_GATE_GREEN_CAP=many heimdall-gate
    [[ $stderr == *HMD_GATE_GREEN_CAP* && $output == *"cap 4"* ]]
    run -2 env HMD_GATE_MARGIN=some heimdall-gate run -- touch ran
    [ ! -e ran ]
}

@test "history charts past verdicts, in an ASCII locale too" {
    run -0 heimdall-gate history
    [[ $output == "No verdicts yet."* ]]
    export LC_ALL=C PYTHONUTF8=0 PYTHONCOERCECLOCALE=0
    heimdall-gate
    run -2 env HMD_GATE_RED_PCT=0 heimdall-gate
    [[ $output == *"(>=0%)"* ]]
    run -0 heimdall-gate history
    [[ ${lines[1]} == *green*"["*".]"* && ${lines[2]} == *red* ]]
    [ "${lines[3]}" = "2 verdicts. Trend: degrading." ]
    run -0 heimdall-gate history --limit 1 --json
    [ "$(json '[v["score"] for v in d["verdicts"]], d["trend"]')" = "([0.0], 'degrading')" ]
}

@test "run passes streams and status through, by way of the checkout's wrapper too" {
    run -3 "$CHECKOUT/bin/heimdall-gate" run --need 1M -- sh -c 'read -r word; echo "$word $1"; exit 3' sh --json <<<hello
    [ "$output" = "hello --json" ]
}

@test "a missing command is 127" {
    run -127 heimdall-gate run -- no-such-command
    [ "$output" = "heimdall-gate: no-such-command: command not found" ]
}

@test "status lists the holder, without its secrets or escapes" {
    run -0 heimdall-gate status
    [ "${lines[0]}" = "No gated jobs." ]
    [ ! -e "$HOME/.heimdall" ]
    run -0 heimdall-gate run --need 64M -- sh -c 'heimdall-gate status; cat ~/.heimdall/*/*' --password=hunter2 $'\e[2J'
    [[ ${lines[1]} == running*"64.0 MB"*"sh -c heimdall-gate status"* ]]
    [[ $output != *hunter2* && $output != *$'\e'* ]]
}

@test "a closed pipe is quiet" {
    run -0 bash -c '{ sleep 0.1; heimdall-gate; heimdall-gate run -- yes; } | true'
    [ -z "$output" ]
}
