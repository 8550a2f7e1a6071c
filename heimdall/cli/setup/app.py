"""The command line of `heimdall-setup`."""

from enum import StrEnum
from typing import Annotated

import typer

from heimdall.cli.setup import changing, offering
from heimdall.cli.typer_app import HostName, Json, Version, examples, new_app
from heimdall.hosts.setup.files.shells import SHELLS

app = new_app(
    "Wire Heimdall into coding agents and shells, check it, and take it out again.",
    examples("heimdall-setup install", "heimdall-setup doctor", "heimdall-setup uninstall"),
)

ShellName = StrEnum("ShellName", list(SHELLS))  # type: ignore[misc]
Hosts = Annotated[list[HostName] | None, typer.Option("--host", help="Only this host. May be repeated.")]
Project = Annotated[bool, typer.Option("--project", help="The current project's settings, in place of the user's.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Write without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Show the changes and write nothing.")]


@app.callback()
def setup(_version: Version = False) -> None: ...


@app.command(
    epilog=examples(
        "heimdall-setup install --dry-run",
        "heimdall-setup install --host claude --mcp --yes",
        "heimdall-setup install --shell zsh --no-hosts",
    )
)
def install(
    hosts: Hosts = None,
    project: Project = False,
    mcp: Annotated[bool, typer.Option("--mcp", help="Also register the memory MCP server.")] = False,
    shells: Annotated[
        list[ShellName] | None,
        typer.Option("--shell", help="Also add completions and a quiet health check to this shell. May be repeated."),
    ] = None,
    no_hosts: Annotated[bool, typer.Option("--no-hosts", help="With --shell: leave the agents alone.")] = False,
    auto_strays: Annotated[
        bool, typer.Option("--auto-strays", help="Let the hooks end proven strays without asking each time.")
    ] = False,
    status_line: Annotated[
        bool, typer.Option("--status-line", help="Also add a status line, where you have none.")
    ] = False,
    allow_rules: Annotated[
        bool, typer.Option("--allow-rules", help="Also let agents run the read-only commands unasked.")
    ] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Add hooks, skills and a sub-agent to installed hosts."""
    request = changing.Request(list(hosts or ()), list(shells or ()), project, yes, dry_run)
    taken = [offering.STATUS_LINE] * status_line + [offering.ALLOW_RULES] * allow_rules
    raise typer.Exit(changing.install(request, mcp, with_hosts=not no_hosts, auto_strays=auto_strays, taken=taken))


@app.command(epilog=examples("heimdall-setup uninstall", "heimdall-setup uninstall --host codex --yes"))
def uninstall(
    hosts: Hosts = None,
    project: Project = False,
    shells: Annotated[list[ShellName] | None, typer.Option("--shell", help="Only this shell. May be repeated.")] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Remove what install added. Memory and logs are kept."""
    raise typer.Exit(changing.uninstall(changing.Request(list(hosts or ()), list(shells or ()), project, yes, dry_run)))


@app.command(epilog=examples("heimdall-setup doctor", "heimdall-setup doctor --host claude --json"))
def doctor(
    hosts: Hosts = None,
    project: Annotated[bool, typer.Option("--project", help="Only the current project's settings.")] = False,
    as_json: Json = False,
) -> None:
    """Try each installed hook, and show recent failures.

    Exits 1 when a hook does not work or none is installed.
    """
    from heimdall.cli.setup import checking

    raise typer.Exit(checking.run_doctor(list(hosts or ()), project, as_json))


@app.command(epilog=examples("heimdall-setup config", "heimdall-setup config --json"))
def config(as_json: Json = False) -> None:
    """Show each setting's value, and where it came from.

    A variable wins over $HEIMDALL_HOME/config.toml, which takes the same names.
    """
    from heimdall.cli.setup.config import show_config

    raise typer.Exit(show_config(as_json))
