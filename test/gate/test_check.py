"""The verdict command as a whole."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.errors import UsageError
from heimdall.base.units import GIB, MIB
from heimdall.cli.gate import values
from support.cgroup import memory_cgroup
from support.commands import HEAVY_MODULES, imported_modules, run, run_argv, run_through_typer, script
from support.gate import cover, eventually, gate_json, holding, is_alive, machine_of_8000_mb, start, ticket_of


def test_a_green_verdict_imports_little():
    imported = imported_modules("heimdall-gate", "--json", env={"HMD_GATE_YELLOW_PCT": 101, "HMD_GATE_RED_PCT": 101})
    assert "heimdall.gate.history" in imported
    assert not imported & (HEAVY_MODULES | {"re", "json", "enum", "datetime", "heimdall.system.processes.terminate"})


@pytest.mark.isolated
@pytest.mark.parametrize(
    "arguments", [[], ["--json", "--agents=3"], ["--need", "2 gb", "--agents", "2"], ["--need", "-1"]]
)
def test_the_shortcut_and_typer_agree(arguments):
    machine_of_8000_mb(74)
    hot, slow = (way("heimdall-gate", "--no-record", *arguments) for way in (run, run_through_typer))
    assert (hot.returncode, hot.stdout, hot.stderr) == (slow.returncode, slow.stdout, slow.stderr)


@pytest.mark.isolated
def test_green_by_percentage_may_still_not_fit():
    machine_of_8000_mb(74)
    done = run("heimdall-gate", "--agents", "3")
    assert done.returncode == 1 and done.stdout.startswith("GREEN: 74%")
    assert "Does not fit: 3 agents of 1.0 GB (3.0 GB); 1 would fit." in done.stdout
    assert run("heimdall-gate", "--need", "1680M").returncode == 0
    ticket_of(start(["sleep", "60"], "--need", "1G"))
    fit = gate_json("--need", "300M")["fit"]
    assert (fit["fits"], fit["how_many"], fit["need_bytes"]) == (True, 2, 300 * MIB)


@pytest.mark.isolated
def test_unreadable_memory_is_unknown_and_not_stored(home):
    cover("/proc/meminfo", "")
    document = gate_json("--need", "1G")
    assert (document["outcome"]["zone"], document["outcome"]["pct"], document["fit"]["fits"]) == ("unknown", None, None)
    assert run("heimdall-gate").returncode == 1 and list(home.iterdir()) == []


@pytest.mark.isolated
@pytest.mark.parametrize(("held_mb", "zone", "code"), [(305, "yellow", 1), (360, "red", 2)])
def test_real_pressure_in_a_cgroup(held_mb, zone, code):
    with memory_cgroup(400 * MIB) as group:
        hog = subprocess.Popen(group.wrap(holding(held_mb)))
        eventually(Path("held").exists)
        done = run_argv(group.wrap([script("heimdall-gate"), "--json"]))
        assert is_alive(hog.pid) and group.oom_kills() == 0
    document = json.loads(done.stdout)
    assert (done.returncode, document["outcome"]["zone"], document["outcome"]["total_mb"]) == (code, zone, 400)
    assert document["hogs"][0]["pid"] == hog.pid and document["hogs"][0]["mb"] >= held_mb


@pytest.mark.isolated
def test_ten_hogs_with_agents_and_node_marked():
    shutil.copy(sys.executable, "node")
    job = "held = b'x' * (30 << 20); print(flush=True); input()"
    for name, program in (("claude", sys.executable), (sys.executable, "./node")):
        argv = [name, "-c", job, "--token=hunter2hunter2", "\x1b[2J"]
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"PYTHONHOME": sys.base_prefix}}
        (hog := subprocess.Popen(argv, executable=program, **options)).stdout.readline()
        assert hog.poll() is None
    for _ in range(12):
        subprocess.Popen(["sleep", "60"])
    yellow = {"HMD_GATE_YELLOW_PCT": 0, "HMD_GATE_RED_PCT": 101}
    hogs = gate_json(env=yellow)["hogs"]
    assert len(hogs) == 10 and [hog["mb"] for hog in hogs] == sorted((hog["mb"] for hog in hogs), reverse=True)
    assert {(hog["kind"], hog["agent"]) for hog in hogs} == {("agent", "claude"), ("node", None), (None, None)}
    text = run("heimdall-gate", env=yellow).stdout
    assert "[agent]" in text and "[node]" in text and "\x1b" not in text and "hunter2" not in f"{text}{hogs}"


@pytest.mark.isolated
def test_on_wsl_the_limits_are_shown(tmp_path):
    cover("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n")
    (tmp_path / ".wslconfig").write_text("[wsl2]\r\nmemory=8gb\r\nswap=2GB\r\n", encoding="utf-16")
    text = run("heimdall-gate", env={"USERPROFILE": tmp_path}).stdout
    assert "WSL: memory half of the host's, swap 2.0 GB" in text and "line 2: WSL ignores `memory=8gb`" in text
    wsl = gate_json(env={"USERPROFILE": tmp_path})["wsl"]
    assert (wsl["memory_bytes"], wsl["swap_bytes"], len(wsl["problems"])) == (None, 2 * GIB, 1)


@pytest.mark.parametrize(
    ("text", "size"), [("2G", 2 * GIB), ("2gb", 2 * GIB), ("1.5 GiB", 1536 * MIB), ("512m", 512 * MIB)]
)
def test_sizes(text, size):
    assert values.size("--need", text) == size


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("0.5", 0.5), ("30s", 30), ("10m", 600), ("2 H", 7200)])
def test_times(text, seconds):
    assert values.seconds("--timeout", text) == seconds


@given(st.text("0123456789.-+eEinfasmGb ,\u0663\n") | st.text())
def test_any_value_is_a_sane_number_or_a_usage_error(text):
    for parse in (values.size, values.count, values.seconds):
        try:
            assert 0 <= parse("--option", text) < 1e40
        except UsageError as error:
            assert str(error).startswith("--option: ")
