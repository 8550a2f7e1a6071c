import ctypes
import json
import os
import subprocess
from collections import namedtuple
from types import SimpleNamespace

import pytest

from heimdall.base.units import GIB, MIB
from heimdall.gate import pools
from heimdall.gate.queue.order import assess
from heimdall.gate.queue.tickets import Ticket
from heimdall.gate.verdict import judge
from heimdall.system import wsl
from heimdall.system.disks import volume_from
from heimdall.system.memory import macos, read_memory
from heimdall.system.memory.cgroups import Limit, group_limits, swap_allowance
from heimdall.system.memory.linux import read_linux_memory
from heimdall.system.mounts import Mount, parse_mountinfo
from support.cgroup import memory_cgroup
from support.commands import run, run_argv, script, unavailable
from support.garbage import write
from support.isolation import make_read_only, mount

MEMINFO = """MemTotal: 16777216 kB
MemFree: 1048576 kB
MemAvailable: 8388608 kB
Unevictable: 1048576 kB
Mlocked: 1048576 kB
SwapTotal: 4194304 kB
SwapFree: 1048576 kB
SUnreclaim: 524288 kB
KernelStack: 262144 kB
PageTables: 262144 kB
HugePages_Total: 0
"""
V2 = "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
V1 = "31 24 0:27 {root} /sys/fs/cgroup/memory rw shared:9 - cgroup cgroup rw,memory\n"


def reading(root, mountinfo="", **files):
    write(root / "proc/meminfo", MEMINFO)
    for name, content in files.items():
        write(root / name, str(content))
    return read_linux_memory(parse_mountinfo(mountinfo), str(root))


def test_linux_memory(tmp_path):
    pressure = "some avg10=9.00 avg60=9.00 avg300=0 total=1\nfull avg10=1.00 avg60=6.25 avg300=0.00 total=1\n"
    memory = reading(tmp_path, **{"proc/pressure/memory": pressure})
    assert (memory.avail_pct, memory.swap_used_pct, memory.wired_bytes) == (50, 75, 2 * GIB)
    assert memory.psi_full_avg60 == 6.25


def test_what_cannot_be_read_is_unknown(tmp_path):
    assert read_linux_memory([], str(tmp_path)).avail_pct is None
    assert reading(tmp_path).psi_full_avg60 is None


def test_cgroup_v2_takes_the_least_headroom_of_all_ancestors(tmp_path):
    files = {
        "proc/self/cgroup": "0::/a/b/c\n",
        "sys/fs/cgroup/a/memory.max": "max",
        "sys/fs/cgroup/a/memory.high": 4 * GIB,
        "sys/fs/cgroup/a/memory.current": 4 * GIB,
        "sys/fs/cgroup/a/memory.stat": f"anon 1\ninactive_file {GIB}\n",
        "sys/fs/cgroup/a/b/memory.max": 2 * GIB,
        "sys/fs/cgroup/a/b/memory.current": MIB,
        "sys/fs/cgroup/a/b/c/memory.max": "max",
    }
    memory = reading(tmp_path, V2, **files)
    assert (memory.total_bytes, memory.available_bytes, memory.wired_pct) == (4 * GIB, GIB, 12)


@pytest.mark.parametrize(("root", "folder"), [("/", "docker/abc/"), ("/docker/abc", "")])
def test_cgroup_v1_on_a_hybrid_host_and_in_a_container(tmp_path, root, folder):
    stats = f"inactive_file 0\nhierarchical_memory_limit {64 * MIB}\ntotal_inactive_file {50 * MIB}\n"
    files = {
        "proc/self/cgroup": "4:memory:/docker/abc\n0::/\n",
        f"sys/fs/cgroup/memory/{folder}memory.stat": stats,
        f"sys/fs/cgroup/memory/{folder}memory.usage_in_bytes": 52 * MIB,
    }
    memory = reading(tmp_path, V2 + V1.format(root=root), **files)
    assert (memory.total_bytes, memory.available_bytes) == (64 * MIB, 62 * MIB)


def test_in_a_cgroup_file_cache_is_room_and_shared_memory_is_not(tmp_path):
    files = {
        "proc/self/cgroup": "0::/wsl-user\n",
        "sys/fs/cgroup/wsl-user/memory.max": f"{8 * GIB}\n",
        "sys/fs/cgroup/wsl-user/memory.current": f"{8 * GIB}\n",
        "sys/fs/cgroup/wsl-user/memory.stat": f"shmem {2 * GIB}\nactive_file {4 * GIB}\ninactive_file {GIB}",
    }
    for name, text in files.items():
        write(tmp_path / name, text)
    [limit] = group_limits([Mount("/sys/fs/cgroup", "cgroup2")], 16 * GIB, str(tmp_path))
    assert limit.available_bytes == 5 * GIB


@pytest.mark.parametrize(("own", "slices", "expected"), [("max", "max", None), ("max", 0, 0), (9, 20, 5), (9, 11, 1)])
def test_cgroup_v2_may_swap_only_what_every_ancestor_allows(tmp_path, own, slices, expected):
    for folder, most, used in (("a.slice", slices, 10), ("a.slice/b.scope", own, 4)):
        write(tmp_path / folder / "memory.swap.max", f"{most}\n")
        write(tmp_path / folder / "memory.swap.current", f"{used}\n")
    assert swap_allowance(Limit(f"{tmp_path}/a.slice/b.scope", GIB, GIB, is_v2=True)) == expected


@pytest.mark.parametrize(("level", "zone", "starts"), [(1, "green", True), (2, "red", False), (4, "red", False)])
def test_a_sandboxed_mac_uses_what_it_can_read_and_run_agrees_with_the_verdict(monkeypatch, level, zone, starts):
    def hidden():
        raise OSError("Operation not permitted")

    ram = namedtuple("Ram", "total available")(16 * GIB, GIB)
    monkeypatch.setattr(macos.psutil, "virtual_memory", lambda: ram)
    monkeypatch.setattr(macos.psutil, "swap_memory", hidden)
    monkeypatch.setattr(macos, "_pressure_level", lambda: level)
    monkeypatch.setattr(pools, "IS_MACOS", True)
    monkeypatch.setattr(pools, "read_memory", macos.read_macos_memory)
    memory = macos.read_macos_memory()
    assert (memory.total_bytes, memory.swap_total_bytes, judge(memory).zone) == (16 * GIB, None, zone)
    assert assess(Ticket("t", 1, GIB), [], pools.read_pools()).may_start is starts


def test_a_thrashing_mac():
    ram = {"total": 16 * GIB, "available": GIB, "free": 906 * 16384, "wired": 9 * GIB}
    memory = macos.memory_from(ram, {"total": 10240 * MIB, "used": 8981 * MIB}, 2)
    assert (memory.swap_used_pct, memory.wired_pct, memory.avail_pct, memory.pressure_level) == (87, 56, 6, 2)
    assert macos.memory_from(ram, {}, None).pressure_level is None


@pytest.mark.parametrize(("result", "expected"), [(0, 4), (-1, None)])
def test_the_pressure_level_comes_from_the_system_call(monkeypatch, result, expected):
    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, *[ctypes.c_void_p] * 3, ctypes.c_size_t)
    def sysctlbyname(name, old, old_size, new, new_size):
        asked.append((name, ctypes.c_size_t.from_address(old_size).value, new, new_size))
        ctypes.c_int.from_address(old).value = 4
        return result

    asked = []
    monkeypatch.setattr(macos, "_libc", SimpleNamespace(sysctlbyname=sysctlbyname))
    assert macos.read_macos_memory().pressure_level == expected
    assert asked == [(b"kern.memorystatus_vm_pressure_level", 4, None, 0)]


def statvfs(blocks, free, available, files=0, free_files=0, flags=0):
    return os.statvfs_result((GIB, GIB, blocks, free, available, files, free_files, free_files, flags, 255))


@pytest.mark.parametrize(
    ("figures", "apfs", "expected"),
    [
        (statvfs(100, 55, 50, 200, 1), False, (47, 99)),
        (statvfs(295, 285, 18), True, (93, None)),
        (statvfs(295, 285, 18, 2_000_000, 100), True, (93, None)),
        (statvfs(54, 1500, 1500), True, (None, None)),
        (statvfs(100, 10, 10, 999, 1000000), False, (90, None)),
        (statvfs(100, 0, 0, flags=os.ST_RDONLY), False, None),
        (statvfs(0, 0, 0), False, None),
    ],
)
def test_volumes(figures, apfs, expected):
    volume = volume_from("/", figures, apfs)
    assert (volume and (volume.used_pct, volume.inodes_used_pct)) == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (r"/ /mnt/c rw - 9p C:\134 rw,aname=drvfs;path=C:\;uid=1000", "/mnt/c"),
        (r"/ /win\040c rw - 9p drvfs rw,aname=drvfs;path=C:\;uid=1000", "/win c"),
        (r"/ /mnt/d rw - 9p D:\134 rw,aname=drvfs;path=D:\;uid=1000", None),
    ],
)
def test_the_windows_drive(row, expected):
    assert wsl.windows_drive(parse_mountinfo(f"80 60 0:50 {row}\n")) == expected


@pytest.mark.parametrize(
    ("release", "folder", "expected"),
    [("6.6.87.2-microsoft-standard-WSL2", "run", True), ("6.12.9-xanmod1", "run/WSL", True), ("6.1.0-9", "run", False)],
)
def test_wsl_is_known_with_any_kernel(tmp_path, release, folder, expected):
    write(tmp_path / "proc/sys/kernel/osrelease", f"{release}\n")
    (tmp_path / folder).mkdir(parents=True)
    assert wsl.is_wsl(str(tmp_path)) is expected


def sysmon(**options):
    return json.loads(run("heimdall-sysmon", "--json", **options).stdout)


def test_memory_agrees_with_free():
    header, row = (line.split() for line in subprocess.check_output(["free", "-b"], text=True).splitlines()[:2])
    figures, memory = dict(zip(header, map(int, row[1:]), strict=True)), read_memory()
    assert memory.machine_bytes == figures["total"]
    assert memory.cgroup or abs(memory.available_bytes - figures["available"]) < figures["total"] / 20


@pytest.mark.isolated
@pytest.mark.parametrize("folder", ["home", "tmp"])
def test_a_nearly_full_volume_agrees_with_df(tmp_path, folder):
    mount("tmpfs", tmp_path / folder, "tmpfs", options="size=16m")
    write(tmp_path / folder / "big", bytes(15 * MIB))
    size, free, used = subprocess.check_output(["df", "-B1", "--output=size,avail,pcent", tmp_path / folder]).split()[
        3:
    ]
    [disk] = [volume for volume in sysmon()["disk"]["volumes"] if volume["volume"] == str(tmp_path / folder)]
    assert (disk["total_bytes"], disk["free_bytes"], disk["used_pct"]) == (int(size), int(free), int(used[:-1]) - 1)
    assert sysmon()["disk"]["status"] == "crit"
    make_read_only(tmp_path / folder)
    assert str(tmp_path / folder) not in str(sysmon()["disk"])


@pytest.mark.isolated
def test_a_volume_out_of_inodes(tmp_path):
    mount("tmpfs", tmp_path / "tmp", "tmpfs", options="size=16m,nr_inodes=200")
    for number in range(199):
        (tmp_path / f"tmp/{number}").touch()
    disk = sysmon()["disk"]
    assert (disk["status"], disk["inodes_used_pct"], disk["volume"]) == ("crit", 100, str(tmp_path / "tmp"))


@pytest.mark.isolated
def test_a_tight_cgroup(tmp_path):
    with memory_cgroup(256 * MIB) as group:
        run_argv(group.wrap(["dd", "if=/dev/zero", "of=/tmp/ballast", "bs=1M", "count=222"]))
        done = run_argv(group.wrap([script("heimdall-sysmon"), "--json"]))
        os.unlink("/tmp/ballast")
    memory = json.loads(done.stdout)["memory"]
    assert memory["total_bytes"] == 256 * MIB and memory["avail_pct"] <= 15 and memory["status"] != "ok"


@pytest.mark.isolated
@pytest.mark.parametrize("folder", ["home", "tmp"])
def test_a_hung_mount_is_reported_and_hangs_nothing(tmp_path, folder):
    hung = tmp_path / "hung"
    hung.mkdir()
    try:
        server = os.open("/dev/fuse", os.O_RDWR)
        mount("hung", hung, "fuse", options=f"fd={server},rootmode=40000,user_id=0,group_id=0")
    except OSError as error:
        unavailable(f"it needs FUSE: {error}")
    (tmp_path / folder).rmdir()
    (tmp_path / folder).symlink_to(hung / "inside")
    for command in (("heimdall-cleanup", "--json"), ("heimdall-sysmon", "--quiet")):
        done = run(*command, timeout=30)
        assert done.returncode and f"{tmp_path / folder} does not answer" in done.stdout
    for mode in ("--auto", "--advise", "--deep", "--strays", "--history"):
        assert run("heimdall-cleanup", mode, timeout=30).returncode in (0, 1)
