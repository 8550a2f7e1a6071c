"""One package a command: its entry point, its Typer app and its rendering."""

from heimdall.base.loading import find_own_modules_first

find_own_modules_first()

# The name that the running command was started under. The launcher sets it.
program = "heimdall"
