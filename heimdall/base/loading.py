"""Loading our own code late and cheaply: importing is most of what a hot call costs."""

from __future__ import annotations

import _imp
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# From our own spec, because `importlib.machinery` takes longer to import than the finder saves.
_Spec: Any = type(__spec__)
_Loader: Any = type(__spec__.loader)
_MAGIC: bytes = getattr(sys.modules[_Loader.__module__], "MAGIC_NUMBER", b"")


def load(function: str) -> Any:
    """The function that `package.module:name` stands for."""
    module, _, name = function.partition(":")
    __import__(module)
    return getattr(sys.modules[module], name)


class _OwnModules(_Loader):  # type: ignore[misc]
    """Goes straight to a module's bytecode. Python first tries built-ins, zip files and a listing of the folder."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        if not (path and name.startswith("heimdall.")):
            return None
        folder, stem = path[0], name.rpartition(".")[2]
        if is_package := not os.access(f"{folder}/{stem}.py", os.F_OK):
            folder, stem = f"{folder}/{stem}", "__init__"
        try:
            source = os.stat(file := f"{folder}/{stem}.py")
        except OSError:
            return None
        spec = _Spec(name, loader := cls(name, file), origin=file)
        spec.submodule_search_locations, spec.has_location = [folder] if is_package else None, True
        loader.cached = spec.cached = f"{folder}/__pycache__/{stem}.{sys.implementation.cache_tag}.pyc"
        # PEP 552: no flags, then the source's time and size.
        stamp = (int(source.st_mtime) & 0xFFFFFFFF) | source.st_size << 32
        loader.header = _MAGIC + bytes(4) + stamp.to_bytes(8, "little")
        return spec

    def get_code(self, name: str) -> Any:
        """Python's own loader deals with whatever is missing, stale or odd."""
        try:
            with open(self.cached, "rb", buffering=0) as file:
                data = file.read()
            if data.startswith(self.header):
                code = marshal.loads(data[16:])
                _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
                return code
        except (OSError, EOFError, ValueError, AttributeError):
            pass
        return super().get_code(name)


def find_own_modules_first() -> None:
    if _Loader.__name__ == "SourceFileLoader" and not (sys.flags.optimize or sys.pycache_prefix):
        sys.meta_path.insert(0, _OwnModules)
