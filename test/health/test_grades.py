import pytest

from heimdall.base.units import GIB
from heimdall.health import advice
from heimdall.health.advice import WiredHolders, find_wired_holders
from heimdall.health.checkup import Checkup, grade
from heimdall.health.grades import ProcessCounts
from heimdall.health.suggestions import Surroundings, suggest
from heimdall.system.disks import Volume
from heimdall.system.memory.record import Memory
from heimdall.system.mounts import Mount
from support.tables import proc, table_of

LINUX = Surroundings("linux", False)


def health(disk=10, inodes=None, avail=60, swap=0, wired=5, psi=None, level=None, own=0, bare=0, nodes=0, strays=0):
    ram = 100 * GIB
    memory = Memory(ram, avail * GIB, 0, wired * GIB, ram, ram, swap * GIB, psi, level)
    counts = ProcessCounts(own, own << 20, bare, {"node": nodes}, bool(strays), strays * GIB)
    return grade(Checkup([Volume("/", ram, GIB, 1), Volume("/my disk", ram, GIB, disk, inodes)], memory, counts))


@pytest.mark.parametrize(
    ("section", "signal", "ok", "warn", "still_warn", "crit"),
    [
        ("disk", "disk", 84, 85, 92, 93),
        ("disk", "inodes", 84, 85, 92, 93),
        ("memory", "avail", 16, 15, 6, 5),
        ("memory", "swap", 39, 40, 69, 70),
        ("memory", "psi", 4.99, 5, 19.99, 20),
        ("memory", "level", 1, 2, 3, 4),
        ("memory", "wired", 54, 55, 100, None),
        ("procs", "own", 19, 20, 79, 80),
        ("procs", "bare", 39, 40, 119, 120),
        ("procs", "nodes", 119, None, None, 120),
        ("procs", "strays", 9, 10, 24, 25),
    ],
)
def test_thresholds(section, signal, ok, warn, still_warn, crit):
    for value, status, code in ((ok, "ok", 0), (warn, "warn", 1), (still_warn, "warn", 1), (crit, "crit", 2)):
        if value is not None:
            graded = health(**{signal: value})
            assert (graded.sections[section].status, graded.severity, graded.exit_code) == (status, status, code)


@pytest.mark.parametrize("variable", ["HMD_SYSMON_AVAIL_WARN_PCT", "HMD_CLEANUP_MEM_AVAIL_WARN_PCT"])
def test_both_names_move_the_available_threshold(variable, monkeypatch):
    monkeypatch.setenv(variable, "70")
    assert health(avail=60).memory.status == "warn"


def test_unknown_is_never_healthy():
    graded = grade(Checkup([Volume("/mnt/dead")], Memory(), None))
    assert [section.status for section in graded.sections.values()] == [None] * 3
    assert graded.severity == "warn" and graded.needs_action


def test_swap_alone_keeps_its_grade_but_needs_no_action(monkeypatch):
    assert health(swap=82, level=1).severity == "crit"
    assert not health(swap=82, level=1).needs_action
    assert "symptom" in suggest(health(swap=82), LINUX)[0]
    assert all(health(swap=82, **other).needs_action for other in ({"level": 2}, {"avail": 10}, {"disk": 90}))
    monkeypatch.setenv("HMD_SYSMON_SWAP_WARN_PCT", "40")
    assert health(swap=82).needs_action


@pytest.mark.parametrize(
    ("readings", "expected"),
    [({"own": 20}, "20 orphans"), ({"nodes": 200}, None), ({"own": 19}, None), ({"disk": 99, "avail": 1}, None)],
)
def test_the_reap_is_suggested_only_when_procs_is_bad_and_it_would_end_something(readings, expected):
    reaps = [text for text in suggest(health(**readings), LINUX) if "reap" in text]
    assert [expected in text for text in reaps] == ([True] if expected else [])


@pytest.mark.parametrize("platform", ["linux", "wsl", "macos"])
@pytest.mark.parametrize("disk", [10, 90])
@pytest.mark.parametrize("installed", [True, False])
def test_the_skill_is_named_only_when_needed_and_installed(platform, disk, installed):
    text = " ".join(suggest(health(disk=disk, wired=90, swap=90), Surroundings(platform, installed)))
    assert ("mac-deep-clean" in text) == (installed and disk == 90)
    assert ("`du " in text) == (not installed and disk == 90)
    assert ("tmutil" in text) == ("`du " in text and platform == "macos")
    assert "reboot" not in text


def test_a_suggested_path_is_quoted():
    assert "'/my disk'" in " ".join(suggest(health(disk=99), LINUX))


@pytest.mark.parametrize(
    ("readings", "said", "unsaid"),
    [
        ({"swap": 95, "wired": 85}, ["swap 95%", "wired 85%", "not heimdall's doing"], ["--apply"]),
        ({"swap": 95, "own": 2}, ["partly", "--apply", "2 orphans"], ["not heimdall"]),
        ({"own": 20}, ["healthy", "20 orphans"], ["partly"]),
        ({"bare": 40}, ["0 orphans", "40"], ["doing"]),
    ],
)
def test_the_advice_line(readings, said, unsaid):
    assert advice.should_advise(health(**readings))
    line = advice.one_line(health(**readings), WiredHolders(3, ("qemu-system-\x1b\u00e9" * 40,)))
    assert len(line.encode()) < 420 and line.isprintable() and "--verbose" in line
    assert all(text in line for text in said) and not any(text in line for text in unsaid)


def test_advice_is_silent_below_its_own_thresholds():
    assert not advice.should_advise(health(swap=79, wired=79, own=19, bare=39, disk=99))


def test_the_explanation_names_the_holder_or_admits_that_it_cannot():
    table = table_of(proc(5, 1, "/usr/bin/qemu-system-x86_64 -m 8G"), proc(6, 1, "vim qemu-system-notes"))
    holders = find_wired_holders(table, [Mount("/Library/Developer/CoreSimulator/Volumes/iOS_22", "apfs")])
    assert holders == (1, ("qemu-system-x86_64",))
    named = "\n".join(advice.explanation(health(wired=90), holders, "1 MB"))
    assert all(text in named for text in ("temporary", "simctl runtime list", "simctl runtime delete", "qemu"))
    assert "unidentified" in "\n".join(advice.explanation(health(wired=90), WiredHolders(), "1 MB"))


@pytest.mark.parametrize("swap", [50, 82, 99])
def test_a_healthy_macs_swap_gives_no_advice(swap):
    mac = health(swap=swap, level=1)
    assert not (advice.should_advise(mac) or mac.needs_action or suggest(mac, Surroundings("macos", False)))
    assert "reboot" not in " ".join(advice.explanation(mac, advice.WiredHolders(), "0 B"))
    assert advice.should_advise(health(swap=swap, level=2))
