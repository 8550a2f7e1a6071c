"""One package a command: its entry point, its Typer app and its rendering."""
