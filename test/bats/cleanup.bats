#!/usr/bin/env bats
load common

setup() {
    scratch_setup && healthy_thresholds
    stale "$TMPDIR/hmd-1" 2048
}
teardown() { end_orphans; }

@test "the report has four sections and exits by its grade" {
    run -0 heimdall-cleanup report
    [[ $output == *disk*memory*procs*reclaim*"2.0 KB"*--apply* ]]
    HMD_SYSMON_DISK_WARN_PCT=0 run -1 heimdall-cleanup
    HMD_SYSMON_DISK_CRIT_PCT=0 run -2 heimdall-cleanup --quiet
    [ -n "$output" ]
    run -0 heimdall-cleanup -q
    [ -z "$output" ]
    run -0 heimdall-cleanup --quick -v
    [[ $output == *"not measured"*"reap $TMPDIR/hmd-1"* ]]
}

@test "--json has the original keys" {
    claude_versions
    run -0 heimdall-cleanup --json
    [[ $output == *'"reclaim":{"disk_mb":4,"temp_files":1,"temp_kb":2,"cc_versions":1,"cc_mb":3,"worktrees":0,'* ]]
    [ "$(json '{"swap_pct", "wired_pct", "avail_pct"} <= d["memory"].keys() and "resident_mb" in d["procs"]')" = True ]
}

@test "--apply, apply and reap end orphans and collect, and exit 0 whatever the grade" {
    for word in --apply apply reap; do
        orphan mock_cp.py
        stale "$TMPDIR/hmd-1"
        HMD_SYSMON_DISK_CRIT_PCT=0 HEIMDALL_NO_CLEANUP=1 run -0 heimdall-cleanup "$word"
        [[ $output == *"ended 1 orphan"*"1 temp file(s)"* && ! -e $TMPDIR/hmd-1 ]]
        run ! is_alive "${ORPHANS[-1]}"
    done
}

@test "--apply takes --dry-run and --json, and --history tells what it did" {
    orphan mock_cp.py
    run -0 heimdall-cleanup --apply --dry-run --json
    [ "$(json 'd["dry_run"], d["reap"]["orphans"], d["reclaim"]["temp_files"]')" = "(True, 1, 1)" ]
    run -0 heimdall-cleanup --history
    [[ $output == Nothing* ]]
    run -0 heimdall-cleanup --apply --json
    [ "$(json 'd["dry_run"], d["reap"]["orphans"], d["reclaim"]["temp_files"]')" = "(False, 1, 1)" ]
    run -0 heimdall-cleanup --history
    [[ $output == *"killed orphan pid ${ORPHANS[0]} "*"deleted temp $TMPDIR/hmd-1"* ]]
}

@test "the opt-outs disable --auto and --advise" {
    HEIMDALL_NO_CLEANUP=1 run -0 heimdall-cleanup --auto
    [[ -z $output && -e $TMPDIR/hmd-1 ]]
    stale "$HOME/.heimdall/no-cleanup"
    HMD_CLEANUP_REBOOT_WIRED_PCT=0 run -0 heimdall-cleanup --advise
    [ -z "$output" ]
    rm "$HOME/.heimdall/no-cleanup"
    run -0 heimdall-cleanup --auto --quick --repo .
    [ ! -e "$TMPDIR/hmd-1" ]
}

@test "--advise is silent when healthy, else one line, and long with --verbose" {
    run -0 heimdall-cleanup --advise --quick --repo .
    [ -z "$output" ]
    HMD_CLEANUP_REBOOT_WIRED_PCT=0 run -0 heimdall-cleanup advise
    [[ ${#lines[@]} -eq 1 && ${#output} -le 420 && $output == *"not heimdall's doing"*--verbose* ]]
    run -0 heimdall-cleanup --advise --verbose --quick
    [[ ${#lines[@]} -ge 10 && $output == *temporary*unmeasured* ]]
}

@test "--deep points to the skill only if it is installed" {
    run -0 heimdall-cleanup --deep
    [[ $output == *"Nothing was deleted"* && $output != *mac-deep-clean* ]]
    stale "$HOME/.claude/skills/mac-deep-clean/SKILL.md"
    stale "$HOME/.claude/debug/a.txt" 8192
    run -0 heimdall-cleanup deep
    [[ $output == *"8.0 KB  debug logs: ~/.claude/debug"*"invoke the mac-deep-clean"* ]]
}

@test "--strays lists, and ends only with --apply and a choice" {
    CLAUDE_PID=4000000 orphan mcp_server.py
    run -0 heimdall-cleanup --strays -v
    [[ $output == *"younger than"*"No strays."* ]]
    HMD_STRAY_AGE_MIN_SEC=0 run -0 heimdall-cleanup --strays
    [[ $output == "proven  mcp_server.py, from Claude Code"*"pid ${ORPHANS[0]}: "* ]]
    HMD_STRAY_AGE_MIN_SEC=0 run -0 heimdall-cleanup --strays --apply --yes
    [[ $output == *"Ended 1 process"* ]]
}

@test "conflicting modes and bad usage exit 2 and change nothing" {
    for words in "report --apply" "--apply --auto" "--advise --deep" "--strays --auto" "--history --apply" \
        "--apply --yes" "--strays --pid 5" "apply deep" --appl --repo; do
        # shellcheck disable=SC2086
        usage_error heimdall-cleanup $words
    done
    [ -e "$TMPDIR/hmd-1" ]
}
