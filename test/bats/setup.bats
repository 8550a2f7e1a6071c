#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr
load common

setup() {
    scratch_setup
    settings=$HOME/.claude/settings.json
    mkdir "$HOME/.claude"
    printf '{\n  "env": {"API_KEY": "sk-ant-api03-a1B2c3D4e5F6g7H8i9J0k1L2"}\n}\n' >"$settings"
    original=$(cat "$settings")
}

@test "a dry run shows the diff without secrets, says what is stored, and writes nothing" {
    run -0 heimdall-setup install --dry-run
    [[ $output == *"+++ $settings"*'+    "SessionStart": ['*"stored locally"* && $output != *a1B2c3D4* ]]
    [ "$(find "$HOME" -mindepth 1 | wc -l)" = 2 ]
}

@test "it writes only after a yes" {
    run -1 heimdall-setup install --host claude </dev/null
    [[ $output == *"pass --yes"* ]]
    run -1 heimdall-setup install --host claude <<<n
    [ "$(cat "$settings")" = "$original" ]
    run -0 heimdall-setup install --host claude <<<y
    [ "$(cat "$settings.heimdall.bak")" = "$original" ]
    run -0 heimdall-setup install --host claude </dev/null
    [[ $output == *"Nothing to change."* ]]
}

@test "doctor tries every host, changes nothing, and shows what failed in real sessions" {
    mkdir "$HOME/.qwen" "$HOME/.gemini" "$HOME/.codex"
    run -0 heimdall-setup install --yes
    [[ $output == *"open /hooks in Codex"* ]]
    heimdall-hook --host qwen <<<'{"cut'
    before=$(find "$HOME" "$TMPDIR" . -type f -exec cksum {} + | sort)
    run -0 heimdall-setup doctor --json
    [ "$(json '[(h["host"], h["ok"]) for h in d["hosts"] if h["checks"][0]["milliseconds"] > 0]')" = \
        "[('claude', True), ('qwen', True), ('gemini', True), ('codex', True)]" ]
    [ "$(json 'd["failures"][0]["part"]')" = payload ]
    [ "$(find "$HOME" "$TMPDIR" . -type f -exec cksum {} + | sort)" = "$before" ]
}

@test "doctor sees through a hook that is broken, gone or missing" {
    run -1 heimdall-setup doctor
    [[ $output == *"no hook is installed"* ]]
    heimdall-setup install --host claude --mcp --yes
    sed -i 's|"/[^"]*/heimdall-memory"|"/moved/heimdall-memory"|' "$HOME/.claude.json"
    printf '#!/bin/sh\necho "No module named heimdall" >&2; exit 1\n' >heimdall-hook
    chmod +x heimdall-hook
    sed -i "s|\"/[^\"]*/heimdall-hook|\"$PWD/heimdall-hook|; s/|Bash|/|/" "$settings"
    run -1 heimdall-setup doctor
    [[ $output == *"FAIL  SessionStart"*"No module named heimdall"*"leaves out the tool Bash"* ]]
    rm heimdall-hook
    run -1 heimdall-setup doctor
    [[ $output == *"heimdall-hook is gone"*"heimdall-memory is gone"* ]]
}

@test "settings that cannot be edited are refused by name, with the snippet" {
    echo '{"a": 1,}' >"$settings"
    run -1 --separate-stderr heimdall-setup install --host claude --yes
    [[ $stderr == *"$settings is not valid JSON (line 1"* && $output == *paste*'"hooks": {'* ]]
    [ "$(cat "$settings")" = '{"a": 1,}' ]
}

@test "--project goes to the checkout's root, and uninstall keeps the user's data" {
    git init -q
    mkdir sub
    touch memory.db
    cd sub
    heimdall-setup install --project --host claude --mcp --yes
    [ -f ../.claude/settings.json ]
    [ -f ../.mcp.json ]
    [ "$(cat "$settings")" = "$original" ]
    heimdall-setup uninstall --project --yes
    [ "$(find .. -mindepth 1 ! -path "../.git/*" | sort | xargs)" = "../.git ../memory.db ../sub" ]
}

@test "a shell is added and removed by itself" {
    heimdall-setup install --shell bash --no-hosts --yes
    grep -q 'heimdall-sysmon --quiet || true' "$HOME/.bashrc"
    heimdall-setup uninstall --shell bash --yes
    [ ! -e "$HOME/.bashrc" ]
    [ "$(cat "$settings")" = "$original" ]
}

@test "several installs at once add each hook once" {
    for _ in 1 2 3 4; do heimdall-setup install --host claude --yes >/dev/null & done
    wait
    [ "$(grep -c heimdall-hook "$settings")" = 9 ]
    heimdall-setup uninstall --yes
    [ "$(cat "$settings")" = "$original" ]
    [ "$(ls -A "$HOME/.claude")" = settings.json ]
}

@test "bad usage is 2 with nothing on stdout" {
    run -2 --separate-stderr heimdall-setup install --host vim
    [ -z "$output" ]
    HEIMDALL_HOME=relative run -2 --separate-stderr heimdall-setup install --yes
    [[ -z $output && $stderr == *HEIMDALL_HOME* ]]
}

@test "the diff says where a linked file leads" {
    mv "$settings" "$HOME/dotfile.json"
    ln -s "$HOME/dotfile.json" "$settings"
    run -0 heimdall-setup install --host claude --dry-run
    [[ $output == *"+++ $settings -> "*/dotfile.json* ]]
}

@test "skills in a folder that two hosts share stay until the last of them goes" {
    mkdir -p "$HOME/.agents/skills"
    ln -s "$HOME/.agents/skills" "$HOME/.claude/skills"
    heimdall-setup install --host claude --host codex --yes
    heimdall-setup uninstall --host codex --yes
    [ -e "$HOME/.claude/skills/system-health/SKILL.md" ]
    heimdall-setup uninstall --host claude --yes
    [ -z "$(ls "$HOME/.agents/skills")" ]
}

@test "doctor names a host with no hook, and a project that turns hooks off" {
    heimdall-setup install --host claude --yes
    mkdir "$HOME/.qwen" .claude
    echo '{"disableAllHooks": true}' >.claude/settings.local.json
    run -1 heimdall-setup doctor
    [[ $output == *"no hook runs in this project while "*settings.local.json* ]]
    [[ $output == *"Qwen Code has no Heimdall hook"* ]]
}
