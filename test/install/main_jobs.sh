#!/bin/sh
# main_jobs.sh FOLDER PYTHON: gives each command in FOLDER its main job, and checks the effect. Run it in test/sandbox.
set -eux
[ -e /tmp/.heimdall-sandbox ]
HOME=$(mktemp -d /tmp/home.XXXXXX) TMPDIR=$HOME/tmp HMD_GC_TMP_ROOTS=$HOME/tmp PATH=$1:/usr/bin:/bin
export HOME TMPDIR HMD_GC_TMP_ROOTS PATH
mkdir -p "$TMPDIR" "$HOME/project/docs" "$HOME/.claude" "$HOME/.qwen/memories"
cd "$HOME/project"

# says TEXT COMMAND...: it exits 0 and prints TEXT.
says() {
    text=$1 && shift
    "$@" >"$HOME/said" 2>&1 || { cat "$HOME/said" && false; }
    grep -qF -- "$text" "$HOME/said" || { cat "$HOME/said" && false; }
}
graded() { "$@" || [ $? -le 2 ]; }
on_terminal() { script -qec "$*" /dev/null </dev/null; }

for command in heimdall-cleanup heimdall-sysmon heimdall-gc heimdall-gate heimdall-memory memory_agent.py \
    heimdall-guard memory_guard.py heimdall-hook heimdall-setup; do
    [ "$(command -v "$command")" = "$1/$command" ]
    says heimdall- "$command" --help
done

says '"severity"' graded heimdall-sysmon --json
says memory graded on_terminal heimdall-sysmon
says reclaim graded on_terminal heimdall-cleanup
touch -d '30 days ago' "$TMPDIR/hmd-1"
says '1 temp file' heimdall-gc run
[ ! -e "$TMPDIR/hmd-1" ]

echo 'import time; open("ready", "w"); time.sleep(60)' >mock_cp.py
("$2" mock_cp.py </dev/null >/dev/null 2>&1 &)
until [ -e ready ]; do sleep 0.05; done
says 'ended 1 orphan' heimdall-cleanup --apply
says 'killed orphan' heimdall-cleanup --history

says '"zone"' graded heimdall-gate --json
says gated heimdall-gate run --need 1M --timeout 20 -- echo gated
says '"zone"' heimdall-gate history --json

memory_agent.py start task
heimdall-memory add-insight task sre 'Billing API uses Redis.'
heimdall-memory complete task
says Redis memory_agent.py query billing
says Redis heimdall-memory query-graph 'Billing API'
heimdall-memory export >all.jsonl
heimdall-memory import --db copy.db all.jsonl
says Redis heimdall-memory recall --db copy.db billing

notes=$HOME/.qwen/memories
printf -- '---\nname: Tabs\ndescription: Indent with tabs\ntype: user\n---\nBody.\n' >"$notes/tabs.md"
heimdall-guard fix --apply
says tabs.md cat "$notes/MEMORY.md"
touch docs/TODO.md
printf '{"tool_name":"write_file","tool_input":{"file_path":"%s/new.md","content":"x"}}' "$notes" >write.json
says deny memory_guard.py <write.json

echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"npm run build"}}' >build.json
says 'Ask the user' env HMD_GATE_MARGIN=1000T heimdall-hook --host claude --wait 0 <build.json

heimdall-setup install --host claude --shell bash --shell zsh --shell fish --yes >/dev/null
ls "$HOME/.claude/skills/system-health/SKILL.md" "$HOME/.claude/agents/meta-memory-guardian.md" \
    "$HOME/.local/share/heimdall/completions/zsh/_heimdall-gc" "$HOME/.config/fish/completions/heimdall-gc.fish"
says _heimdall_gate bash -ic 'complete -p heimdall-gate' </dev/null
heimdall-setup doctor --host claude
heimdall-setup uninstall --yes >/dev/null
[ ! -e "$HOME/.claude/skills/system-health" ]
