#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr

load common

setup() {
    scratch_setup
    root=$HOME/.qwen/memories
    mkdir -p "$root"
    printf -- '---\nname: Tabs\ndescription: Indent with tabs\ntype: "user"\n---\nBody.\n' >"$root/tabs.md"
    printf '{"tool_name":"write_file","tool_input":{"file_path":"%s/new.md","content":"x"}}' "$root" >bad.json
}

@test "the hook denies a bad note and exits 0" {
    run -0 "$CHECKOUT/bin/heimdall-guard" <bad.json
    [ "$(json 'd["hookSpecificOutput"]["permissionDecision"]')" = deny ]
}

@test "memory_guard.py needs docs/TODO.md, and HEIMDALL_NO_GUARD turns both off" {
    run -0 "$CHECKOUT/bin/memory_guard.py" <bad.json
    [ -z "$output" ]
    mkdir docs && touch docs/TODO.md
    run -0 memory_guard.py <bad.json
    [ "$(json 'd["decision"]')" = block ]
    for command in memory_guard.py heimdall-guard; do
        HEIMDALL_NO_GUARD=1 run -0 "$command" <bad.json
        [ -z "$output" ]
    done
}

@test "a hook that is wired up wrongly still exits 0" {
    run -0 --separate-stderr heimdall-guard --require <bad.json
    [[ -z $output && -n $stderr ]]
    run -0 --separate-stderr heimdall-guard --require my file <bad.json
    [[ -z $output && -n $stderr ]]
}

@test "check prints path:line: message, exits 1 and changes nothing" {
    before=$(find "$HOME" -exec ls -ld {} +)
    run -1 --separate-stderr heimdall-guard check
    [[ ${lines[0]} == "$root/tabs.md:1: unindexed"* ]]
    [[ ${lines[1]} == "$root/tabs.md:4: the type is quoted"* ]]
    [ "$(find "$HOME" -exec ls -ld {} +)" = "$before" ]
}

@test "check --json is one document" {
    run -1 heimdall-guard check --json --host claude "$root"
    [ "$(json 'd["ok"], d["roots"][0]["notes"], [f["code"] for f in d["faults"]]')" = "(False, 1, ['unindexed'])" ]
}

@test "fix shows a diff, --apply writes it, and then there is nothing to do" {
    run -0 --separate-stderr heimdall-guard fix
    diff=$output
    [[ $diff == *'-type: "user"'*'+type: user'*'+- [Tabs](tabs.md)'* ]]
    [ ! -e "$root/MEMORY.md" ]
    run -0 --separate-stderr heimdall-guard fix --apply
    [ "$output" = "$diff" ]
    run -0 --separate-stderr heimdall-guard fix --apply
    [ -z "$output" ]
    run -0 --separate-stderr heimdall-guard check
    [ -z "$output" ]
}

@test "fix exits 1 and names what it leaves" {
    echo "No frontmatter" >"$root/bare.md"
    run -1 heimdall-guard fix --apply
    [[ $output == *"$root/bare.md:1: no frontmatter"* ]]
    [ "$(cat "$root/bare.md")" = "No frontmatter" ]
}

@test "odd names and escapes reach the terminal spelled out" {
    printf -- '---\nname: \033[2J\ndescription: d\ntype: User\n---\n' >"$root/"$'a\n\033[31m\377.md'
    for command in check fix; do
        LC_ALL=C run heimdall-guard "$command"
        [[ $output == *'a\n\x1b[31m\xff.md'* && $output != *$'\033'* ]]
    done
}

@test "bad usage exits 2 with nothing on stdout" {
    for arguments in "check nowhere" "check --apply" "audit" "--require x check"; do
        # shellcheck disable=SC2086  # split on purpose
        run -2 --separate-stderr heimdall-guard $arguments
        [ -z "$output" ]
    done
}

@test "a missing home has no roots" {
    HOME=$HOME/gone run -0 heimdall-guard check
    [[ $output == *"found no memory roots"* ]]
}

@test "help and version" {
    run -0 heimdall-guard -h
    [[ $output == *Examples:* ]]
    run -0 memory_guard.py --version
    [[ $output == "memory_guard.py "[0-9]* ]]
}
