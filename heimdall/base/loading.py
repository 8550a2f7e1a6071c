"""Loading our own code late and cheaply: importing is most of what a hot call costs."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# From our own spec, because `importlib.machinery` takes longer to import than the finder saves.
_Spec: Any = type(__spec__)
_Loader: Any = type(__spec__.loader)


def load(function: str) -> Any:
    """The function that `package.module:name` stands for."""
    module, _, name = function.partition(":")
    __import__(module)
    return getattr(sys.modules[module], name)


class _OwnFinder:
    """Goes straight to a module's source. Python's own finders first try built-ins, zip files and a folder listing."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> Any:
        if not (path and name.startswith("heimdall.")):
            return None
        stem = f"{path[0]}/{name.rpartition('.')[2]}"
        is_package = not os.access(file := f"{stem}.py", os.F_OK)
        if is_package and not os.access(file := f"{stem}/__init__.py", os.F_OK):
            return None
        spec = _Spec(name, _Loader(name, file), origin=file)
        spec.submodule_search_locations, spec.has_location = [stem] if is_package else None, True
        return spec


def find_own_modules_first() -> None:
    if _Loader.__name__ == "SourceFileLoader":
        sys.meta_path.insert(0, _OwnFinder)
