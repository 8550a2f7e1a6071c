#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr
load common

setup() { scratch_setup && healthy_thresholds; }
teardown() { end_orphans; }

@test "the report names the three sections and exits 0 when healthy" {
    run -0 heimdall-sysmon
    [[ $output == *"severity OK"*disk*memory*procs* && $output != *SUGGESTION* && $output != *$'\e'* ]]
}

@test "the exit code is the worst section" {
    HMD_SYSMON_WIRED_WARN_PCT=0 run -1 heimdall-sysmon
    HMD_SYSMON_WIRED_WARN_PCT=0 HMD_SYSMON_DISK_CRIT_PCT=0 run -2 heimdall-sysmon
    [[ $output == *SUGGESTION* ]]
}

@test "--quiet is silent when healthy and short otherwise" {
    run -0 heimdall-sysmon --quiet
    [ -z "$output" ]
    HMD_SYSMON_WIRED_WARN_PCT=0 HMD_SYSMON_DISK_WARN_PCT=0 HMD_SYSMON_ORPHAN_WARN=0 run -1 heimdall-sysmon -q
    [[ ${#lines[@]} -eq 3 && $output != *--reap* ]]
}

@test "--json is one compact line with the original keys, status first" {
    run -0 heimdall-sysmon --json
    [[ ${#lines[@]} -eq 1 && $output == '{"severity":"ok","disk":{"status":"ok","used_pct":'* ]]
    [ "$(json 'list(d["disk"])[:4]')" = "['status', 'used_pct', 'free_bytes', 'total_bytes']" ]
    [ "$(json 'list(d["memory"])[:6]')" = "['status', 'swap_used_pct', 'swap_used_g', 'swap_total_g', 'wired_pct', 'free_pct']" ]
    [ "$(json 'list(d["procs"])[:6]')" = "['status', 'hmd_orphans', 'python_orphans_unattributed', 'python3_total', 'runaway', 'runaway_n']" ]
    [ "$(json 'd["suggestions"]')" = "[]" ]
}

@test "mac-deep-clean is named only when it is installed, for the user or the project" {
    HMD_SYSMON_DISK_CRIT_PCT=0 run -2 heimdall-sysmon
    [[ $output != *mac-deep-clean* && $output == *"du -x"* ]]
    stale .claude/skills/mac-deep-clean/SKILL.md
    HMD_SYSMON_DISK_CRIT_PCT=0 run -2 heimdall-sysmon
    [[ $output == *mac-deep-clean* ]]
    mv .claude "$HOME"
    HMD_SYSMON_DISK_CRIT_PCT=0 run -2 heimdall-sysmon
    [[ $output == *mac-deep-clean* ]]
}

@test "the filters print pids, skip malformed rows and exit 0" {
    run -0 heimdall-sysmon --filter-orphans < <(printf '%b\n' 'PID PPID CMD' '7 1 python3 /\377/mock_cp.py' x '' '8 5 mock_cp.py')
    [ "$output" = 7 ]
    run -0 heimdall-sysmon --filter-bare-python-orphans <<<'7 1 python3 -'
    [ "$output" = 7 ]
    run -0 heimdall-sysmon --filter-reapable-python-orphans <<<'7 1 7 ?? 05:00:00 python3 -'
    [ "$output" = 7 ]
    run -0 heimdall-sysmon --filter-idle-agents <<<'7 1 7 ?? 0.0 2-00:00:00 claude --agent heimdall'
    [ "$output" = 7 ]
}

@test "--reap --dry-run gives each reason, and --reap-hmd-orphans ends them" {
    orphan mock_cp.py
    orphan other.py
    run -0 heimdall-sysmon --reap --dry-run
    [[ $output == *"reap pid ${ORPHANS[0]} "*"runs mock_cp.py"*"would end 1 orphan "* ]]
    is_alive "${ORPHANS[0]}"
    run -0 heimdall-sysmon --reap-hmd-orphans
    [[ $output == *"ended 1 orphan "*"MB of RAM" ]]
    run ! is_alive "${ORPHANS[0]}"
    is_alive "${ORPHANS[1]}"
}

@test "a bad variable is named; a report goes on and a reap refuses" {
    HMD_SYSMON_ORPHAN_WARN=many run -0 --separate-stderr heimdall-sysmon --json
    [[ $stderr == *HMD_SYSMON_ORPHAN_WARN* && $output == "{"* ]]
    HMD_SYSMON_ORPHAN_WARN=many usage_error heimdall-sysmon --reap
}

@test "--agents lists sessions" {
    run -0 heimdall-sysmon --agents
    [[ $output == "No agent session"* ]]
    orphan claude
    run -0 heimdall-sysmon --agents
    [[ ${lines[0]} == AGENT*PROJECT && ${lines[1]} == "claude  ${ORPHANS[0]} "* ]]
}

@test "bad usage exits 2" {
    usage_error heimdall-sysmon --nonsense
    usage_error heimdall-sysmon --reap --filter-orphans
    usage_error heimdall-sysmon --prometheus --json
    usage_error heimdall-sysmon --watch
}

@test "an unset HOME and a deleted working folder are no trouble" {
    rmdir "$PWD"
    run -0 env -u HOME heimdall-sysmon --json
    HMD_SYSMON_DISK_WARN_PCT=0 run -1 env -u HOME heimdall-cleanup
    [[ $output == *reclaim* ]]
}
