"""What each agent host calls its events and tools, and what it does with an answer."""

from __future__ import annotations

from heimdall.base.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.known.commands import Command


class Signature(Record):
    """How a host's own process is recognised."""

    programs: tuple[str, ...] = ()
    npm_package: str = ""
    program_prefixes: tuple[str, ...] = ()
    # Where it keeps builds that are named after their version.
    versions_folder: str = ""


class Host(Record):
    name: str
    title: str
    signature: Signature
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


CLAUDE = Host(
    "claude",
    "Claude Code",
    Signature(("claude", "claude.exe"), "@anthropic-ai/claude-code", versions_folder="/claude/versions/"),
    ("Write", "Edit", "MultiEdit"),
    "Bash",
    ("Agent", "Task"),
)
QWEN = Host(
    "qwen",
    "Qwen Code",
    Signature(("qwen",), "@qwen-code/qwen-code"),
    ("write_file", "edit", "replace"),
    "run_shell_command",
    ("agent", "task"),
    drops_pre_tool_context=True,
)
GEMINI = Host(
    "gemini",
    "Gemini CLI",
    Signature(("gemini",), "@google/gemini-cli"),
    ("write_file", "replace"),
    "run_shell_command",
    ("invoke_agent",),
    "BeforeAgent",
    "BeforeTool",
    "AfterAgent",
    drops_pre_tool_context=True,
    has_subagent_events=False,
)
CODEX = Host(
    "codex",
    "Codex",
    Signature(("codex",), "@openai/codex", ("codex-x86_64", "codex-aarch64")),
    ("apply_patch",),
    "Bash",
    ("spawn_agent",),
    uses_login_shell=True,
)

HOSTS = {host.name: host for host in (CLAUDE, QWEN, GEMINI, CODEX)}
_SIGNATURES = {host.name: host.signature for host in HOSTS.values()}
_SIGNATURES["opencode"] = Signature(("opencode", ".opencode"), "opencode-ai")
_BY_PROGRAM = {program: name for name, signature in _SIGNATURES.items() for program in signature.programs}
_PACKAGES = {signature.npm_package.rpartition("/")[2] for signature in _SIGNATURES.values()}
_PREFIXES = tuple(prefix for signature in _SIGNATURES.values() for prefix in signature.program_prefixes)


def agent_name(command: Command, binary: str = "") -> str | None:
    """The host that a command line runs. `binary` is the path of the process's executable, where that is known."""
    if name := _BY_PROGRAM.get(command.runs):
        return name
    program, script = command.program, command.script if command.interpreter in ("node", "bun") else None
    if not (script or program[:1].isdigit() or program.startswith(_PREFIXES)):
        return None
    inside = "/" + script.rpartition("/node_modules/")[2] if script else ""
    for name, (_, package, prefixes, versions) in _SIGNATURES.items():
        is_version = versions and program[:1].isdigit() and (versions in binary or versions in command.argv[0])
        if is_version or program.startswith(prefixes) or (package and f"/{package}/" in inside):
            return name
    return None


def is_agent_package(name: str) -> bool:
    """Whether this is a host's npm package, less its scope."""
    return name in _PACKAGES
