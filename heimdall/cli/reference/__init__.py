"""Writes `completions/` and `docs/cli.md` from the Typer apps: run `python -m heimdall.cli.reference` in a checkout."""
