import os
import runpy
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import CHECKOUT

PYPROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
LOCK = (CHECKOUT / "requirements.lock").read_text()
PINS = [Requirement(line) for line in LOCK.splitlines() if not line.startswith("#")]
LISTS = [
    PYPROJECT["build-system"]["requires"],
    PYPROJECT["project"]["dependencies"],
    *PYPROJECT["project"]["optional-dependencies"].values(),
    *PYPROJECT["dependency-groups"].values(),
]
NEEDS = [Requirement(text) for texts in LISTS for text in texts if not text.startswith(PYPROJECT["project"]["name"])]


@pytest.mark.parametrize("platform", ["linux", "darwin"])
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
def test_the_lock_satisfies_pyproject(python, platform):
    machine = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": platform}
    pins, needs = ([one for one in group if not one.marker or one.marker.evaluate(machine)] for group in (PINS, NEEDS))
    locked = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    versions = ((need, locked.get(canonicalize_name(need.name))) for need in needs)
    unmet = [str(need) for need, version in versions if not (version and version in need.specifier)]
    assert not unmet, "run the command at the top of requirements.lock"


def test_only_the_lock_pins_and_it_names_no_place():
    assert all([one.operator for one in pin.specifier] == ["=="] for pin in PINS) and "/" not in LOCK
    assert [str(need) for need in NEEDS if "==" in str(need.specifier)] == []


@pytest.mark.parametrize("changed", ["pyproject.toml", "requirements.lock"])
def test_a_change_makes_the_venv_stale(changed, scratch):
    clone = scratch.resolve() / "clone"
    shutil.copytree(CHECKOUT / "bin", clone / "bin")
    (clone / ".venv/bin").mkdir(parents=True)
    (clone / ".venv/bin/python").touch(0o755)
    for name in ("pyproject.toml", "requirements.lock"):
        (clone / name).touch()
    stamp = clone / ".venv/.ready-run"
    stamp.write_text(f"{clone}\n")
    is_ready = runpy.run_path(str(clone / "bin/.make_venv.py"))["is_ready"]
    asking = ["sh", "-c", "heimdall_self=bin/x; . bin/.wrapper.sh; venv_is_ready .venv/.ready-run"]
    assert is_ready("run") and subprocess.run(asking, cwd=clone).returncode == 0
    os.utime(clone / changed, (stamp.stat().st_mtime + 2,) * 2)
    assert not is_ready("run") and subprocess.run(asking, cwd=clone).returncode == 1
