import os
import subprocess

import pytest

from support import isolation, tripwire
from support.commands import run


@pytest.mark.parametrize(
    "argv", [("heimdall-cleanup", "--help"), ("heimdall-gc", "--help"), ("heimdall-gate", "run", "--help")]
)
def test_a_dangerous_command_cannot_start_outside_a_namespace(argv):
    with pytest.raises(tripwire.Tripped):
        run(*argv)


def test_every_test_has_a_scratch_home_and_temp_root(tmp_path):
    for name in ("HOME", "TMPDIR", "HMD_GC_TMP_ROOTS"):
        assert os.environ[name].startswith(str(tmp_path))


@pytest.mark.isolated
def test_an_isolated_test_sees_nothing_real():
    assert isolation.is_isolated()
    assert sorted(name for name in os.listdir("/proc") if name.isdigit()) == ["1", "2"]
    for folder in filter(os.path.isdir, {"/tmp", *isolation.REAL_HOMES} - {"/"}):
        kind = subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True)
        assert kind == "tmpfs\n"
