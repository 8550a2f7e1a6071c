"""One package a command: its entry point, its Typer app and its rendering."""

# The name that the running command was started under. The launcher sets it.
program = "heimdall"
