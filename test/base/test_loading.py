import os
import shutil
import sys

import pytest

from support import CHECKOUT
from support.commands import run_argv

SHOW = "import heimdall.cli, heimdall.probe as p; print(type(p.__loader__).__name__, p.VALUE, p.f.__code__.co_filename)"


@pytest.mark.parametrize("change", ["none", "edit", "damage", "move"])
def test_our_loader_gives_what_pythons_would(change, tmp_path):
    package = tmp_path / "first/heimdall"
    for name in ("__init__.py", "cli/__init__.py", "base/__init__.py", "base/loading.py"):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / "heimdall" / name, package / name)
    (package / "probe.py").write_text("VALUE = 1\ndef f(): ...\n")
    run_argv([sys.executable, "-m", "compileall", "-q", package])
    [cached] = package.glob("__pycache__/probe.*")
    if change == "edit":
        (package / "probe.py").write_text("VALUE = 2\ndef f(): ...\n")
        os.utime(package / "probe.py", (0, 0))
    elif change == "damage":
        cached.write_bytes(b"junk")
    elif change == "move":
        package = package.parent.rename(tmp_path / "second") / "heimdall"
    shown = run_argv([sys.executable, "-c", SHOW], env={"PYTHONPATH": package.parent}).stdout.split()
    assert shown == ["_OwnModules", "2" if change == "edit" else "1", str(package / "probe.py")]
