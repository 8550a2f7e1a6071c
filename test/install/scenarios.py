"""Every way to install, on every Python. `test/install/run` runs this."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from support import CHECKOUT
from support.package import package_files

PYTHONS = os.environ["INSTALL_TEST_PYTHONS"].split(":")
PROJECT = tomllib.loads(Path(CHECKOUT, "pyproject.toml").read_text())["project"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# Read before the tests get a scratch home: installers use the user's own index settings and download caches.
REAL_ENVIRONMENT = dict(os.environ)
# The tests that reach a dependency.
LIBRARY_TESTS = [
    "test/cli/test_health_commands.py",
    "test/cli/test_help.py",
    "test/cli/test_reference.py",
    "test/compat",
    "test/logs",
    "test/memory/test_mcp.py",
    "test/memory/test_store.py",
    "test/system",
]


def call(*argv, cwd="/", **variables):
    environment = REAL_ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        argv, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, umask=0o022
    )
    assert done.returncode == 0, f"{argv}\n{done.stdout[-6000:]}\n{done.stderr[-3000:]}"
    return done.stdout.strip()


def version_of(python):
    return call(python, "-c", "import sys; print('py%d.%d' % sys.version_info[:2])")


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "build", "pipx", "uv")
    return folder / "bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that the wheel and the git URL hold the same."""
    folder = tmp_path_factory.mktemp("repository")
    folder.chmod(0o755)  # Some tests import from it as another user.
    for name in call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if Path(CHECKOUT, name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(Path(CHECKOUT, name), folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-verify", "-m", "Snapshot"]):
        call("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sources(tools, repository):
    # The wheel is built from the source distribution, which tests that too.
    call(tools / "python", "-m", "build", repository)
    return {"wheel": next(repository.glob("dist/*.whl")), "git": f"git+{repository.as_uri()}"}


def install_with_pip(tools, python, source, folder):
    call(python, "-m", "venv", folder)
    call(folder / "bin/pip", "install", source)


def install_with_pipx(tools, python, source, folder):
    places = {f"PIPX_{name.upper()}_DIR": folder / name for name in ("bin", "man", "completion")}
    # pipx would hand over to a uv that it finds.
    places |= {"PIPX_DEFAULT_BACKEND": "pip", "PIPX_SHARED_LIBS": folder / "shared"}
    call(tools / "pipx", "install", "--python", python, source, PIPX_HOME=folder / "pipx", **places)


def install_with_uv(tools, python, source, folder):
    places = {"UV_TOOL_DIR": folder / "uv", "UV_TOOL_BIN_DIR": folder / "bin"}
    call(tools / "uv", "tool", "install", "--python", python, source, **places)


def run_main_jobs(python, folder):
    """As the caller, and as an unprivileged user too if the caller is root."""
    jobs = shutil.copy(Path(CHECKOUT, "test/install/main_jobs.sh"), folder)
    base = call(python, "-c", "import sys; print(sys.base_prefix)")
    sandbox = [f"{CHECKOUT}/test/sandbox", "--keep", folder, "--keep", base]
    for user in [[]] if os.getuid() else [NOBODY, []]:
        call(*sandbox, *user, jobs, folder / "bin", python)


@pytest.mark.parametrize("python", PYTHONS, ids=version_of)
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("install", [install_with_pip, install_with_pipx, install_with_uv], ids=["pip", "pipx", "uv"])
def test_every_command_does_its_job(install, source, python, tools, sources, repository, scratch):
    folder = scratch / "installed"
    install(tools, python, sources[source], folder)
    site = next(folder.rglob("site-packages/heimdall")).parent
    assert [name for name in package_files(repository) if not (site / name).is_file()] == []
    run_main_jobs(python, folder)


@pytest.mark.parametrize("python", PYTHONS, ids=version_of)
def test_the_lowest_allowed_dependencies_work(python, tools, sources, repository, scratch):
    folder = scratch / "installed"
    call(python, "-m", "venv", "--without-pip", folder)
    uv_pip = [tools / "uv", "pip"]
    lowest = ["--resolution", "lowest-direct", "--requirement", repository / "pyproject.toml", "--extra", "test"]
    # The test tools have no lower bounds, and stay at their locked versions.
    tools_used = tuple(f"{name}==" for name in PROJECT["optional-dependencies"]["test"])
    locked = (repository / "requirements.lock").read_text().splitlines()
    (scratch / "tools.txt").write_text("\n".join(line for line in locked if line.startswith(tools_used)))
    lowest += ["--constraint", scratch / "tools.txt"]
    call(*uv_pip, "install", "--python", folder, "--compile-bytecode", *lowest, sources["wheel"])
    listed = json.loads(call(*uv_pip, "list", "--python", folder, "--format", "json"))
    installed = {package["name"].lower(): Version(package["version"]) for package in listed}
    needs = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["mcp"])
    bounds = {need.name: Version(re.search(r">=([\d.]+)", str(need.specifier))[1]) for need in needs}
    assert {name: installed[name] for name in bounds} == bounds
    run_main_jobs(python, folder)
    call(*uv_pip, "install", "--python", folder, "--no-deps", "--editable", repository)
    not_smoke = "--ignore=test/system/test_smoke.py"  # It runs from a checkout's own .venv.
    call(folder / "bin/pytest", "-q", "--basetemp", scratch / "tests", *LIBRARY_TESTS, not_smoke, cwd=repository)
