import subprocess
import sys
import zipfile

from support import CHECKOUT
from support.package import package_files

DATA = {
    "heimdall/py.typed",
    "heimdall/memory/extraction/english.txt",
    "heimdall/hosts/setup/data/skills/system-health/SKILL.md",
    "heimdall/completions/bash/heimdall-gate",
    "heimdall/completions/zsh/_memory_agent.py",
    "heimdall/completions/fish/heimdall-setup.fish",
}


def test_the_wheel_holds_every_module_and_data_file_and_nothing_else(scratch):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", scratch], cwd=CHECKOUT, check=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert names == package_files(CHECKOUT) >= DATA
