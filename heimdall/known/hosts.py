"""One record for each agent host. Other code asks a record what its host can do, never which host it is.

Every hook call loads this, so it holds plain values and reads nothing until it is asked.
"""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.record import Record
from heimdall.settings import Variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.known.commands import Command

# Kinds of event, and of tool. Each host has its own names for them.
SESSION_START, PROMPT, PRE_TOOL, POST_TOOL = "session start", "prompt", "pre-tool", "post-tool"
TOOL_FAILURE = "tool failure"  # on a host that sends this in place of the post-tool event
SUBAGENT_START, SUBAGENT_STOP, STOP, SESSION_END = "sub-agent start", "sub-agent stop", "stop", "session end"
WRITE, EDIT, PATCH, SHELL, AGENT = "write", "edit", "patch", "shell", "agent"
FILE_TOOLS = (WRITE, EDIT, PATCH)
# Of a folder of memory notes, on every host that keeps them.
INDEX_NAME = "MEMORY.md"
# Below a host's `task_output`: where each command's output goes, and where the agent keeps its own files.
TASKS_FOLDER, TASK_ENDING, SCRATCH_FOLDER = "tasks", ".output", "scratchpad"
# On some host's command line, a session's id follows each of these.
SESSION_WORDS = ("--resume", "-r", "resume", "--session-id", "--session", "-s")


class Signature(Record):
    """How a host's own process is recognised, and what it puts in the environment of those that it starts."""

    programs: tuple[str, ...] = ()
    npm_package: str = ""
    program_prefixes: tuple[str, ...] = ()
    versions_folder: str = ""  # holds builds that are named after their version, or a folder for each
    agent_option: str = ""  # starts it as a named agent
    daemon_verbs: tuple[str, ...] = ()  # these and the options mark a daemon, whatever its build is called
    daemon_options: tuple[str, ...] = ()
    server_verbs: tuple[str, ...] = ()  # everyday words, which mark a daemon only after one of `programs`
    markers: tuple[str, ...] = ()
    pid_keys: tuple[str, ...] = ()
    session_keys: tuple[str, ...] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.markers, *self.pid_keys, *self.session_keys)


class Sandbox(Record):
    """What shows inside a host's sandbox. One that is built on bubblewrap is also known by that."""

    variables: tuple[tuple[str, str], ...] = ()  # each with how its value starts
    inits: tuple[str, ...] = ()  # how the name of its pid 1 starts


class Hooks(Record):
    """What a host sends to a hook, and what it does with the answer."""

    events: dict[str, str]  # its name for each kind that is wired, in the order of a session
    tools: dict[str, str]  # the kind of each tool
    transcript_format: str = ""  # a dialect in hosts/formats/transcripts/
    outcome_format: str = ""  # how it tells of a finished command: a reader in hosts/formats/outcomes.py
    argument_names: tuple[tuple[str, str], ...] = ()  # its own name for a tool's argument, and the usual one
    context_wrapper: str = ""  # the tag round what a hook added, where that becomes part of the prompt
    drops_pre_tool_context: bool = False
    prompts_with_stop_reason: bool = False  # that of a hook which blocked a stop; it has no `submitted_prompt`
    quotes_prompts: bool = False  # one with spaces that is given on its command line
    joins_replies: bool = False  # a turn's later stop repeats its earlier replies
    shows_messages_only_at_stop: bool = False  # those for the user
    starts_calls_together: bool = False  # none of a batch starts until the hooks of all have returned
    uses_login_shell: bool = False  # which may set a PATH other than the hook's
    writes_transcript_late: bool = False  # a moment after its stop event, which has no reply of its own
    wants_context_at_the_top: bool = False  # of the answer, for all but the pre-tool event
    subagents_are_sessions: bool = False  # their events have a session id of their own, and name the parent's
    runs_hooks_of: str = ""  # another host, whose hooks in a project's settings it runs with its own payloads
    # These tell its payloads from those of other hosts.
    sends_timestamp: bool = False
    telltale_key: str = ""
    telltale_in_transcript_path: str = ""

    @property
    def has_subagent_events(self) -> bool:
        """Without them, a sub-agent runs for as long as its tool call."""
        return SUBAGENT_START in self.events

    def tools_of(self, *kinds: str) -> list[str]:
        return [tool for tool, kind in self.tools.items() if kind in kinds]


class Setup(Record):
    """A host's settings. Files are in its folder, the user's or a project's, and their ending gives their format."""

    config_folder: str = ""  # below `~/.config`, where that is not the host's folder
    project_folder: str = ""  # where a project's has another name
    hooks_file: str = "settings.json"  # a `.js` is a plugin, from hosts/setup/data/plugins/
    further_files: tuple[str, ...] = ()  # more settings, any of which can turn the hooks off
    # The keys of such a setting, and the value that does it. Of two in one file, the first decides.
    hook_switches: tuple[tuple[tuple[str, ...], bool], ...] = ((("disableAllHooks",), True),)
    mcp_file: str = "settings.json"
    other_mcp_file: str = ""  # taken instead, where it is the only one
    project_mcp_file: str = ""  # below the project's root
    mcp_file_is_at_home: bool = False  # unless the host's folder is moved
    mcp_key: str = "mcpServers"
    mcp_fields: tuple[tuple[str, object], ...] = ()  # that an entry needs beside its command
    mcp_command_is_a_list: bool = False
    shared_skills: str = ""  # below the home folder or the project, in place of `skills`
    also_reads_skills: str = ""  # such a folder, for a host that complains of a skill that is in both
    agent_ending: str = ".md"
    agent_fields: str = ""  # further lines of frontmatter
    status_line: tuple[str, ...] = ()  # the file, then the keys
    rules_format: str = ""  # how commands are allowed: an editor in hosts/setup/files/allow_rules.py
    rules_file: str = "settings.json"
    sandbox_without_hooks: tuple[str, ...] = ()  # the keys of a setting
    reads_comments: bool = False
    reads_last_commas: bool = False  # those before a closing bracket
    searches_matchers: bool = False  # as patterns; otherwise bare names match exactly
    timeout_units_per_second: int = 1
    longest_wait_seconds: tuple[tuple[str, int], ...] = ()  # by kind of event
    trust_step: str = ""
    project_mcp_step: str = ""


class OwnerMarker(Record):
    """A file by which a host names the session that made a worktree."""

    name: str
    key: str = ""  # that holds the id, if the file is JSON
    is_in_git_folder: bool = False


class Folders(Record):
    """What a host keeps, below its own folder unless another is named."""

    logs: str = ""
    transcripts: str = ""
    archive: str = ""  # more transcripts
    json_transcripts: str = ""  # the name of folders among those in which `*.json` are transcripts too
    session_database: str = ""  # in place of transcripts
    snapshots: str = ""
    # What people write or install for it.
    authored: tuple[str, ...] = ("skills", "agents", "commands", "prompts", "rules", "hooks", "extensions")
    install_record: str = ""  # a file that names the folders of what is installed
    # In these three, a closing `*` in a name stands for any ending.
    git_packs: tuple[str, ...] = ()
    scraps: tuple[str, ...] = ()  # folders that it means to remove when it is done with them
    versions: tuple[str, ...] = ()  # folders with one for each version of something
    project_lists: tuple[str, ...] = ()  # files whose `projects` are keyed by path
    project_note: str = ""  # a file among the transcripts that holds a project's path
    own_worktrees: str = ""
    session_list: str = ""  # a JSON file for each running session, with its id and pid
    suggested_skills: str = ""  # the user's own, to which a report may point
    mcp_logs: str = ""  # below the cache folder
    task_output: str = ""  # below the temp folder
    worktrees: str = ""  # below a checkout
    subagent_prefix: str = ""  # how the name of a sub-agent's worktree there starts
    owner_marker: OwnerMarker | None = None


class Notes(Record):
    """Where a host keeps Markdown memory, and its dialect. A closing `*` in a name stands for any ending."""

    roots: tuple[str, ...] = ()  # below a base, such as its folder
    root_by_slug: str = ""  # the one of them that is a project's, whose path gives the name
    project_roots: tuple[str, ...] = ()
    bases: tuple[tuple[Variable, ...], ...] = ()  # of each group, the first that is set counts
    transcript: str = ""  # below a base
    root_variable: Variable | None = None
    root_setting: str = ""
    reads_by_line: bool = False  # frontmatter, that is, and not as YAML
    writes_own_index: bool = False  # as guard/index/qwen.py knows it


class Host(Record):
    name: str
    title: str
    folder_name: str  # below the home folder, and below a project
    moved_by: Variable | None = None
    moves_with_parent: bool = False  # the variable names the folder that holds the host's
    project_variable: Variable | None = None
    signature: Signature = Signature()
    sandbox: Sandbox = Sandbox()
    hooks: Hooks = Hooks({}, {})
    setup: Setup = Setup()
    folders: Folders = Folders()
    notes: Notes = Notes()

    def __hash__(self) -> int:
        return hash(self.name)

    def usual_folder(self) -> str:
        return os.path.join(settings.user_home(), self.folder_name)

    def moved_folder(self) -> str:
        """Empty unless its variable is set. A `~` arrives unexpanded from a quoted value or an env file."""
        given = os.path.expanduser(settings.expand_home(self.moved_by.given())) if self.moved_by else ""
        return os.path.join(given, os.path.basename(self.folder_name)) if given and self.moves_with_parent else given

    def folder(self, *parts: str) -> str:
        return os.path.join(self.moved_folder() or self.usual_folder(), *parts)

    def named_project(self) -> str:
        return self.project_variable.given() if self.project_variable else ""


def _variable(name: str, meaning: str) -> Variable:
    return Variable(name, "", meaning)


_BY_SLUG = "projects/*/memory"
_SHARED_SKILLS = ".agents/skills"
_GEMINI_SWITCHES = ((("hooksConfig", "enabled"), False),)
_USUAL_EVENTS = {
    SESSION_START: "SessionStart",
    PROMPT: "UserPromptSubmit",
    PRE_TOOL: "PreToolUse",
    POST_TOOL: "PostToolUse",
    TOOL_FAILURE: "PostToolUseFailure",
    SUBAGENT_START: "SubagentStart",
    SUBAGENT_STOP: "SubagentStop",
    STOP: "Stop",
    SESSION_END: "SessionEnd",
}
_WITHOUT_FAILURES = {kind: name for kind, name in _USUAL_EVENTS.items() if kind != TOOL_FAILURE}

CLAUDE = Host(
    "claude",
    "Claude Code",
    ".claude",
    moved_by=(_claude_folder := _variable("CLAUDE_CONFIG_DIR", "Claude Code's folder, in place of `~/.claude`")),
    project_variable=_variable("CLAUDE_PROJECT_DIR", "The project, as Claude Code, Qwen Code and Gemini CLI name it"),
    signature=Signature(
        ("claude", "claude.exe"),
        "@anthropic-ai/claude-code",
        versions_folder="/claude/versions/",
        agent_option="--agent",
        daemon_verbs=("daemon run", "remote-control"),
        daemon_options=("--bg-pty-host",),
        markers=("CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION"),
        pid_keys=("CLAUDE_PID",),
        session_keys=("CLAUDE_CODE_SESSION_ID",),
    ),
    sandbox=Sandbox((("SANDBOX_RUNTIME", ""),)),
    hooks=Hooks(
        _USUAL_EVENTS,
        {"Write": WRITE, "Edit": EDIT, "MultiEdit": EDIT, "Bash": SHELL, "Agent": AGENT, "Task": AGENT},
        transcript_format="claude",
        outcome_format="event",
    ),
    setup=Setup(
        further_files=("settings.local.json",),
        status_line=("settings.json", "statusLine"),
        rules_format="exact permissions",
        mcp_file=".claude.json",
        project_mcp_file=".mcp.json",
        mcp_file_is_at_home=True,
        project_mcp_step="Claude Code asks you to approve the project's MCP server when it next starts.",
    ),
    folders=Folders(
        logs="debug",
        transcripts="projects",
        session_list="sessions",
        suggested_skills="skills",
        mcp_logs="claude-cli-nodejs",
        task_output="claude-{uid}",
        install_record="plugins/installed_plugins.json",
        scraps=("plugins/cache/temp_*",),
        versions=("plugins/cache/*/*",),
        project_lists=(".claude.json", "../.claude.json"),
        worktrees=".claude/worktrees",
        subagent_prefix="agent-",
    ),
    notes=Notes(
        roots=(_BY_SLUG, "agent-memory/*"),
        root_by_slug=_BY_SLUG,
        project_roots=(".claude/agent-memory/*", ".claude/agent-memory-local/*"),
        bases=(
            (_claude_folder,),
            (_variable("CLAUDE_CODE_REMOTE_MEMORY_DIR", "Another base for Claude Code's memory"),),
        ),
        transcript="projects/-*/*",
        root_variable=_variable("CLAUDE_COWORK_MEMORY_PATH_OVERRIDE", "Another Claude Code memory root"),
        root_setting="autoMemoryDirectory",
    ),
)

_QWEN_BASES = (
    _variable("QWEN_CODE_MEMORY_BASE_DIR", "Another base for Qwen Code's memory"),
    _variable("QWEN_RUNTIME_DIR", "Qwen Code's run-time folder, a base for its memory"),
    _qwen_folder := _variable("QWEN_HOME", "Qwen Code's folder, in place of `~/.qwen`"),
)
QWEN = Host(
    "qwen",
    "Qwen Code",
    ".qwen",
    moved_by=_qwen_folder,
    project_variable=_variable("QWEN_PROJECT_DIR", "The project, as Qwen Code names it"),
    signature=Signature(
        ("qwen",), "@qwen-code/qwen-code", markers=("QWEN_CODE",), session_keys=("QWEN_CODE_SESSION_ID",)
    ),
    sandbox=Sandbox((("SANDBOX", "sandbox-exec"), ("SANDBOX", "qwen-code"))),
    hooks=Hooks(
        _USUAL_EVENTS,
        {"write_file": WRITE, "edit": EDIT, "replace": EDIT, "run_shell_command": SHELL, "agent": AGENT, "task": AGENT},
        transcript_format="qwen",
        outcome_format="fields",
        context_wrapper="qwen:user-prompt-submit-context",
        shows_messages_only_at_stop=True,
        drops_pre_tool_context=True,
        prompts_with_stop_reason=True,
        sends_timestamp=True,
        telltale_key="permission_mode",
        telltale_in_transcript_path="/.qwen/",
    ),
    # Older versions always count milliseconds, and newer ones from 1000 up.
    setup=Setup(
        reads_comments=True,
        searches_matchers=True,
        timeout_units_per_second=1000,
        longest_wait_seconds=((PRE_TOOL, 60),),
        status_line=("settings.json", "ui", "statusLine"),
        rules_format="permissions",
        hook_switches=((("disableAllHooks",), True), *_GEMINI_SWITCHES),
        sandbox_without_hooks=("tools", "executionSandbox"),
    ),
    folders=Folders(
        logs="debug", transcripts="projects", worktrees=".qwen/worktrees", owner_marker=OwnerMarker(".qwen-session")
    ),
    notes=Notes(
        roots=(_BY_SLUG, "memories"),
        root_by_slug=_BY_SLUG,
        project_roots=(".qwen/memory", ".qwen/team-memory"),
        bases=(_QWEN_BASES,),
        transcript="projects/*/chats/*",
        reads_by_line=True,
        writes_own_index=True,
    ),
)

GEMINI = Host(
    "gemini",
    "Gemini CLI",
    ".gemini",
    moved_by=_variable("GEMINI_CLI_HOME", "The folder that holds Gemini CLI's `.gemini`"),
    moves_with_parent=True,
    signature=Signature(
        ("gemini",), "@google/gemini-cli", markers=("GEMINI_CLI",), session_keys=("GEMINI_SESSION_ID",)
    ),
    sandbox=Sandbox((("SANDBOX", "gemini-cli"), ("SANDBOX", "sandbox-"))),
    hooks=Hooks(
        {
            SESSION_START: "SessionStart",
            PROMPT: "BeforeAgent",
            PRE_TOOL: "BeforeTool",
            POST_TOOL: "AfterTool",
            STOP: "AfterAgent",
            SESSION_END: "SessionEnd",
        },
        {"write_file": WRITE, "replace": EDIT, "run_shell_command": SHELL, "invoke_agent": AGENT},
        transcript_format="gemini",
        outcome_format="fields",
        context_wrapper="hook_context",
        starts_calls_together=True,
        prompts_with_stop_reason=True,
        joins_replies=True,
        drops_pre_tool_context=True,
        sends_timestamp=True,
    ),
    setup=Setup(
        reads_comments=True,
        searches_matchers=True,
        timeout_units_per_second=1000,
        hook_switches=_GEMINI_SWITCHES,
        also_reads_skills=_SHARED_SKILLS,
        rules_format="policy",
        rules_file="policies/heimdall.toml",
        trust_step="Gemini CLI runs hooks only in a folder that you have trusted.",
    ),
    folders=Folders(
        transcripts="tmp",
        json_transcripts="chats",
        project_lists=("projects.json",),
        project_note=".project_root",
        worktrees=".gemini/worktrees",
    ),
)

CODEX = Host(
    "codex",
    "Codex",
    ".codex",
    moved_by=_variable("CODEX_HOME", "Codex's folder, in place of `~/.codex`"),
    signature=Signature(
        ("codex",),
        "@openai/codex",
        program_prefixes=("codex-x86_64", "codex-aarch64"),
        daemon_verbs=("app-server",),
        markers=("CODEX_CI",),
        session_keys=("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
    ),
    sandbox=Sandbox((("CODEX_SANDBOX", ""), ("CODEX_SANDBOX_NETWORK_DISABLED", "")), inits=("codex",)),
    hooks=Hooks(
        _WITHOUT_FAILURES,
        {"apply_patch": PATCH, "Bash": SHELL, "spawn_agent": AGENT},
        transcript_format="codex",
        outcome_format="transcript",
        uses_login_shell=True,
        telltale_key="turn_id",
        telltale_in_transcript_path="/rollout-",
    ),
    setup=Setup(
        hooks_file="hooks.json",
        further_files=("config.toml",),
        hook_switches=((("features", "hooks"), False), (("features", "codex_hooks"), False)),
        mcp_file="config.toml",
        shared_skills=_SHARED_SKILLS,
        rules_format="prefix rules",
        rules_file="rules/heimdall.rules",
        agent_ending=".toml",
        longest_wait_seconds=((SESSION_END, 3),),
        trust_step="Codex skips hooks that you have not trusted: open /hooks in Codex and trust them, "
        "again after a change.",
    ),
    folders=Folders(
        logs="log",
        transcripts="sessions",
        archive="archived_sessions",
        scraps=(".tmp/marketplaces/.staging/*",),
        project_lists=("config.toml",),
        own_worktrees="worktrees",
        owner_marker=OwnerMarker("codex-thread.json", "ownerThreadId", is_in_git_folder=True),
    ),
)

OPENCODE = Host(
    "opencode",
    "OpenCode",
    ".local/share/opencode",
    moved_by=settings.XDG_DATA_HOME,
    moves_with_parent=True,
    signature=Signature(
        ("opencode", ".opencode"),
        "opencode-ai",
        server_verbs=("serve", "web"),
        markers=("OPENCODE",),
        pid_keys=("OPENCODE_PID",),
    ),
    hooks=Hooks(
        _WITHOUT_FAILURES,
        {"write": WRITE, "edit": EDIT, "apply_patch": PATCH, "bash": SHELL, "task": AGENT},
        transcript_format="opencode",
        outcome_format="exit code",
        quotes_prompts=True,
        argument_names=(
            ("filePath", "file_path"),
            ("oldString", "old_string"),
            ("newString", "new_string"),
            ("replaceAll", "replace_all"),
            ("patchText", "command"),
        ),
    ),
    setup=Setup(
        config_folder="opencode",
        project_folder=".opencode",
        hooks_file="plugins/heimdall.js",
        mcp_file="opencode.json",
        other_mcp_file="opencode.jsonc",
        mcp_key="mcp",
        mcp_fields=(("type", "local"),),
        mcp_command_is_a_list=True,
        agent_fields="mode: subagent\n",
        reads_comments=True,
        reads_last_commas=True,
    ),
    folders=Folders(
        logs="log",
        session_database="opencode.db",
        snapshots="snapshot",
        git_packs=("snapshot/*/objects/pack", "snapshot/*/*/objects/pack"),
        own_worktrees="worktree",
    ),
)

COPILOT = Host(
    "copilot",
    "Copilot CLI",
    ".copilot",
    moved_by=_variable("COPILOT_HOME", "Copilot CLI's folder, in place of `~/.copilot`"),
    project_variable=_variable("COPILOT_PROJECT_DIR", "The project, as Copilot CLI names it"),
    signature=Signature(("copilot",), "@github/copilot", session_keys=("COPILOT_AGENT_SESSION_ID",)),
    hooks=Hooks(
        _WITHOUT_FAILURES,
        {"Write": WRITE, "Edit": EDIT, "Bash": SHELL, "Agent": AGENT},
        transcript_format="copilot",
        outcome_format="last line",
        argument_names=(
            ("path", "file_path"),
            ("file_text", "content"),
            ("old_str", "old_string"),
            ("new_str", "new_string"),
        ),
        starts_calls_together=True,
        prompts_with_stop_reason=True,
        writes_transcript_late=True,
        wants_context_at_the_top=True,
        subagents_are_sessions=True,
        runs_hooks_of=CLAUDE.name,
        sends_timestamp=True,
        telltale_key="initial_prompt",
        telltale_in_transcript_path="/session-state/",
    ),
    setup=Setup(
        project_folder=".github",
        hooks_file="hooks/heimdall.json",
        further_files=("settings.json", "copilot/settings.json", "copilot/settings.local.json"),
        mcp_file="mcp-config.json",
        project_mcp_file=".github/mcp.json",
        mcp_fields=(("type", "local"), ("tools", ["*"])),
        agent_ending=".agent.md",
        status_line=("settings.json", "statusLine"),
    ),
    folders=Folders(logs="logs", transcripts="session-state", versions=("pkg/*",)),
)

CURSOR = Host(
    "cursor",
    "Cursor",
    ".cursor",
    signature=Signature(("cursor-agent",), versions_folder="/cursor-agent/versions/", markers=("CURSOR_AGENT",)),
    folders=Folders(own_worktrees="worktrees"),
)

ALL_HOSTS = (CLAUDE, QWEN, GEMINI, CODEX, OPENCODE, COPILOT, CURSOR)
# By name: those that Heimdall hooks into, and those whose notes it guards.
HOSTS = {host.name: host for host in ALL_HOSTS if host.hooks.events}
NOTE_HOSTS = {host.name: host for host in ALL_HOSTS if host.notes.roots}

_BY_PROGRAM = {program: host.name for host in ALL_HOSTS for program in host.signature.programs}
_PACKAGES = {host.signature.npm_package.rpartition("/")[2] for host in ALL_HOSTS} - {""}
_PREFIXES = tuple(prefix for host in ALL_HOSTS for prefix in host.signature.program_prefixes)
# How the name of an agent's process starts, unless an interpreter runs it.
AGENT_NAME_STARTS = (*_BY_PROGRAM, *_PREFIXES, *"0123456789")


def agent_name(command: Command, binary: str = "") -> str | None:
    """The host that a command line runs. `binary` is the path of the process's executable, where that is known."""
    if name := _BY_PROGRAM.get(command.runs):
        return name
    program, script = command.program, command.script if command.interpreter in ("node", "bun") else None
    if not (script or program[:1].isdigit() or program.startswith(_PREFIXES)):
        return None
    inside = "/" + script.rpartition("/node_modules/")[2] if script else ""
    for host in ALL_HOSTS:
        package, versions = host.signature.npm_package, host.signature.versions_folder
        is_version = versions and program[:1].isdigit() and (versions in binary or versions in command.argv[0])
        is_build = is_version or (versions and script and versions in script and script.endswith("/index.js"))
        if is_build or program.startswith(host.signature.program_prefixes) or (package and f"/{package}/" in inside):
            return host.name
    return None


def is_worktree_of_subagent(name: str, subagent: str) -> bool:
    """Whether a folder of this name is that sub-agent's own. It holds the id, or eight or more characters of it."""
    starts = (start for host in ALL_HOSTS if (start := host.folders.subagent_prefix))
    ids = [name.removeprefix(start) for start in starts if name.startswith(start)]
    return any(subagent in (name, part) or (len(part) >= 8 and subagent.startswith(part)) for part in ids)


def is_agent_package(name: str) -> bool:
    """Whether this is a host's npm package, less its scope."""
    return name in _PACKAGES
