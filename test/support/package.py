"""What a distribution must hold."""

from pathlib import Path


def package_files(checkout):
    """Every module and data file, and the completions, but not their generator."""
    root = Path(checkout)
    paths = (path for top in ("heimdall", "completions") for path in (root / top).rglob("*") if path.is_file())
    names = (str(path.relative_to(root)) for path in paths if path.suffix != ".pyc")
    shipped = (name for name in names if not name.startswith("heimdall/cli/reference/"))
    return {f"heimdall/{name.removeprefix('heimdall/')}" for name in shipped}
