import pytest

from heimdall.base.units import GIB, MIB
from heimdall.gate.verdict import judge, one_line
from heimdall.system.memory.linux import read_linux_memory
from heimdall.system.memory.record import Memory
from heimdall.system.mounts import Mount

GREEN = "Safe to scale. Parallel cap 4."
YELLOW = "Memory pressure 75\u201389%. Cap at 2 parallel. Defer builds."
RED = "Memory critical (\u226590%). Sequential only. Suggest closing CC instances."


def verdict_at(used_pct, **fields):
    memory = Memory(total_bytes=10000 * MIB, available_bytes=round(10000 - used_pct * 100) * MIB, **fields)
    return judge(memory)


@pytest.mark.parametrize(
    ("used_pct", "expected"),
    [
        (0, ("green", 0, 4, True, False, 0, GREEN)),
        (74, ("green", 74, 4, True, False, 0, GREEN)),
        (74.99, ("green", 74, 4, True, False, 0, GREEN)),
        (75, ("yellow", 75, 2, False, False, 1, YELLOW)),
        (89, ("yellow", 89, 2, False, False, 1, YELLOW)),
        (89.99, ("yellow", 89, 2, False, False, 1, YELLOW)),
        (90, ("red", 90, 1, False, True, 2, RED)),
        (100, ("red", 100, 1, False, True, 2, RED)),
    ],
)
def test_zones(used_pct, expected):
    v = verdict_at(used_pct)
    assert (v.zone, v.pct, v.parallel_cap, v.build_safe, v.recovery_needed, v.exit_code, v.sentence) == expected


@pytest.mark.parametrize(
    ("used_pct", "sentence"),
    [
        (49, "Safe to scale. Parallel cap 8."),
        (50, "Memory pressure 50\u201359%. Cap at 3 parallel. Defer builds."),
        (60, "Memory critical (\u226560%). Cap at 2 parallel. Suggest closing CC instances."),
    ],
)
def test_sentences_follow_the_overrides(monkeypatch, used_pct, sentence):
    for name, value in {"YELLOW_PCT": 50, "RED_PCT": 60, "GREEN_CAP": 8, "YELLOW_CAP": 3, "RED_CAP": 2}.items():
        monkeypatch.setenv(f"HMD_GATE_{name}", str(value))
    assert verdict_at(used_pct).sentence == sentence


@pytest.mark.parametrize(
    ("level", "used_pct", "zone"),
    [(1, 82, "green"), (1, 97, "green"), (2, 60, "yellow"), (2, 93, "red"), (4, 60, "red"), (None, 82, "yellow")],
)
def test_on_macos_kernel_pressure_decides(level, used_pct, zone):
    assert verdict_at(used_pct, pressure_level=level).zone == zone


@pytest.mark.parametrize("memory", [Memory(), Memory(total_bytes=GIB), Memory(total_bytes=0, available_bytes=0)])
def test_unknown_is_not_green(memory):
    verdict = judge(memory)
    assert (verdict.zone, verdict.pct, verdict.build_safe, verdict.exit_code) == ("unknown", None, False, 1)
    assert one_line(verdict).startswith("UNKNOWN: RAM use could not be read")


def test_one_line_gives_the_zone_and_figures_before_the_cap():
    assert one_line(verdict_at(50)) == f"GREEN: 50% of RAM used (4.9 GB of 9.8 GB, 4.9 GB available). {GREEN}"


def test_a_cgroup_v2_limit_counts(tmp_path):
    files = {
        "proc/meminfo": "MemTotal: 16777216 kB\nMemAvailable: 15000000 kB\n",
        "proc/self/cgroup": "0::/agents/one\n",
        "sys/fs/cgroup/agents/one/memory.max": "max\n",
        "sys/fs/cgroup/agents/memory.max": f"{1000 * MIB}\n",
        "sys/fs/cgroup/agents/memory.current": f"{950 * MIB}\n",
        "sys/fs/cgroup/agents/memory.stat": f"inactive_file {150 * MIB}\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    verdict = judge(read_linux_memory([Mount("/sys/fs/cgroup", "cgroup2")], str(tmp_path)))
    assert (verdict.zone, verdict.used_mb, verdict.total_mb) == ("yellow", 800, 1000)
    assert "80% of the cgroup's limit" in one_line(verdict)
