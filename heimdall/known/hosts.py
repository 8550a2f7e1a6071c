"""What each agent host calls its events and tools, and what it does with an answer."""

from __future__ import annotations

from heimdall.base.record import Record


class Host(Record):
    name: str
    title: str
    write_tools: tuple[str, ...]
    shell_tool: str
    agent_tools: tuple[str, ...]
    prompt_event: str = "UserPromptSubmit"
    pre_tool_event: str = "PreToolUse"
    stop_event: str = "Stop"
    drops_pre_tool_context: bool = False
    # Without start and stop events, a sub-agent runs for as long as its tool call.
    has_subagent_events: bool = True
    # A login shell may set a PATH other than the hook's.
    uses_login_shell: bool = False


CLAUDE = Host("claude", "Claude Code", ("Write", "Edit", "MultiEdit"), "Bash", ("Agent", "Task"))
QWEN = Host(
    "qwen",
    "Qwen Code",
    ("write_file", "edit", "replace"),
    "run_shell_command",
    ("agent", "task"),
    drops_pre_tool_context=True,
)
GEMINI = Host(
    "gemini",
    "Gemini CLI",
    ("write_file", "replace"),
    "run_shell_command",
    ("invoke_agent",),
    "BeforeAgent",
    "BeforeTool",
    "AfterAgent",
    drops_pre_tool_context=True,
    has_subagent_events=False,
)
CODEX = Host("codex", "Codex", ("apply_patch",), "Bash", ("spawn_agent",), uses_login_shell=True)

HOSTS = {host.name: host for host in (CLAUDE, QWEN, GEMINI, CODEX)}
