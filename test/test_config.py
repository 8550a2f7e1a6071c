"""`config.toml`: what it may hold, what wins, and what a fault in it does."""

import json
import os
import re
import tomllib

import pytest

from heimdall import settings
from heimdall.config_faults import config_faults
from heimdall.hosts.setup import doctor
from heimdall.reclaim.protection import Protection
from support import CHECKOUT, isolation
from support.commands import imported_modules, run, unavailable
from support.disks import deep, large, old
from support.hooks import Agent, await_detached

BROKEN = "HMD_GC_CC_KEEP = 3\nHEIMDALL_BRAKE = warn\n"
TYPO = "HMD_SYSMON_DISK_WARN_PTC = 80\n"


@pytest.fixture(autouse=True)
def path(home):
    (home / ".heimdall").mkdir()
    settings.read_config_again()
    yield home / ".heimdall/config.toml"
    settings.read_config_again()


@pytest.fixture
def write(path):
    def write(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        settings.read_config_again()

    return write


@pytest.mark.parametrize(
    ("variable", "text", "value"),
    [
        (settings.DISK_WARN_PCT, "80", 80),
        (settings.DISK_WARN_PCT, '"80.5"', 80.5),
        (settings.DISK_WARN_PCT, '""', 85),
        (settings.IDLE_CPU_EPS, "1e-5", 0.00001),
        (settings.CC_KEEP, "0", 0),
        (settings.LOG_MAX_BYTES, "1_000", 1000),
        (settings.GATE_MARGIN, "'1.5G'", 3 << 29),
        (settings.NO_GATE, "true", True),
        (settings.NO_GATE, "1", True),
        (settings.NO_GATE, '"Off"', False),
        (settings.BRAKE, '"END"', "end"),
        (settings.IDLE_SELF_EXCLUDE, '[1, "2"]', {1, 2}),
        (settings.IDLE_SELF_EXCLUDE, "7", {7}),
        (settings.CC_BIN, '"/A/b/"', "/A/b"),
        (settings.MEMORY_DB, '"~/M.db"', "~/M.db"),
    ],
)
def test_values(variable, text, value, write):
    write(f"{variable.name} = {text}")
    assert (variable.get(), config_faults()) == (value, [])


@pytest.mark.parametrize(
    ("variable", "texts"),
    [
        (settings.DISK_WARN_PCT, ["true", "-1", "nan", "inf", "[80]", "{a = 1}", "2020-01-01", "0x" + "f" * 5000]),
        (settings.CC_KEEP, ["1.5", '"x"']),
        (settings.NO_GATE, ["2", "[]"]),
        (settings.CC_BIN, ["5", '"a/b"', '"/"', '"/a\\u0000"']),
        (settings.MEMORY_DB, ["true", '"$HOME/m.db"']),
        (settings.IDLE_SELF_EXCLUDE, ["[true]", "[[1]]"]),
    ],
)
def test_a_bad_value_is_named_with_its_line_and_passed_over(variable, texts, write, path):
    for text in texts:
        write(f"# mine\n\n{variable.name} = {text}\nHMD_GC_UNDO_DAYS = 1")
        [problem] = settings.problems(variable.name)
        assert problem.startswith(f"{path}:3: {variable.name} = ") and config_faults() == [problem]
        assert not variable.is_set() and settings.UNDO_DAYS.get() == 1 and not settings.problems("HMD_GATE_")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_file_as_people_save_it(encoding, write):
    write("# café\r\n\r\n  hmd_gc_cc_keep=5 # five\r\n", encoding)
    assert (settings.CC_KEEP.get(), config_faults()) == (5, [])


def test_the_documented_example_has_no_fault(write):
    write(example := re.search(r"```toml\n(.*?)```", (CHECKOUT / "docs/configuration.md").read_text(), re.DOTALL)[1])
    assert not config_faults() and list(settings.config_file().entries) == list(tomllib.loads(example))


def test_what_wins(write, path, monkeypatch):
    write("HEIMDALL_NO_GATE = true\nHEIMDALL_AUTO_STRAYS = false\nHMD_CLEANUP_MEM_AVAIL_WARN_PCT = 1")
    path.with_name("auto-strays").touch()
    assert not settings.ends_strays_unasked() and settings.AVAIL_WARN_PCT.get() == 1
    for text, is_off in (("", True), ("nonsense", True), ("off", False)):
        monkeypatch.setenv("HEIMDALL_NO_GATE", text)
        assert settings.opted_out(settings.NO_GATE) == is_off
    write("HMD_CLEANUP_MEM_AVAIL_WARN_PCT = 1\nHMD_SYSMON_AVAIL_WARN_PCT = 2")
    assert settings.AVAIL_WARN_PCT.get() == 2
    monkeypatch.setenv("HMD_CLEANUP_MEM_AVAIL_WARN_PCT", "3")
    assert settings.AVAIL_WARN_PCT.get() == 3


def test_temp_roots(write, home, monkeypatch):
    monkeypatch.delenv("HMD_GC_TMP_ROOTS")
    cases = {"[]": [], '""': [], '["/a", 1]': [], "[": [], '"/a /b"': ["/a", "/b"], '["~/a b"]': [f"{home}/a b"]}
    for text, roots in cases.items():
        write(f"HMD_GC_TMP_ROOTS = {text}")
        assert settings.temp_roots() == roots
    monkeypatch.setenv("HMD_GC_TMP_ROOTS", "")
    assert settings.temp_roots() == []


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("HMD_SYSMON_DISK_WARN_PTC", "did you mean HMD_SYSMON_DISK_WARN_PCT?"),
        ("HMD_NO_GATE", "did you mean HEIMDALL_NO_GATE?"),
        ("disk-warn-pct", "did you mean HMD_SYSMON_DISK_WARN_PCT?"),
        ("colour", "lists them"),
        *((name, "only in the environment") for name in ("HOME", "TMPDIR", "HEIMDALL_HOME", "CODEX_HOME")),
    ],
)
def test_a_key_that_is_no_setting_is_named_and_does_nothing(key, said, write, path):
    write(f'{key} = "/elsewhere"')
    [fault] = config_faults()
    assert fault.startswith(f"{path}:1: {key} ") and said in fault and not settings.problems("H")
    assert "/elsewhere" not in [variable.given() for variable in settings.VARIABLES]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BROKEN, ":2: this is not valid TOML at HEIMDALL_BRAKE (text needs quotes"),
        ("HMD_GC_CC_KEEP = 3\nHMD_GC_CC_KEEP = 4", ":2: HMD_GC_CC_KEEP is set twice"),
        ("HMD_GC_CC_KEEP = 3\nhmd_gc_cc_keep = 4", ":2: HMD_GC_CC_KEEP is set twice"),
        ("[gc]\nHMD_GC_CC_KEEP = 3", ":2: HMD_GC_CC_KEEP is under the table [gc]"),
        ("A = " + "[" * 5000, ": a value is too long"),
        ("#" * (1 << 20), " cannot be read (Larger"),
        (os.mkfifo, " cannot be read (Not a regular file)"),
        (os.mkdir, " cannot be read (Not a regular file)"),
        (lambda path: path.symlink_to("gone"), " cannot be read (it is a link to nothing)"),
    ],
    ids=range(9),
)
def test_a_broken_file(text, said, write, path):
    text(path) if callable(text) else write(text)
    [problem] = settings.problems("HMD_GC_")
    assert problem.startswith(f"{path}{said}") and settings.CC_KEEP.get() == 2


def test_a_fault_never_turns_on_what_it_may_have_turned_off(write, path, monkeypatch):
    path.with_name("auto-strays").touch()
    write(f"# HEIMDALL_NO_MEMORY = true\n{BROKEN}")
    assert (settings.brake_mode(), settings.ends_strays_unasked()) == ("warn", False)
    assert not settings.opted_out(settings.NO_MEMORY)
    write("HEIMDALL_NO_BRAKE = 'ture'")
    assert settings.brake_mode() == "warn"
    for text in (
        "#" * (1 << 20),
        "[a]\nHEIMDALL_NO_MEMORY = true",
        "HEIMDALL_MEMORY_DB = /a",
        "heimdall_no_memory=True",
    ):
        write(text)
        assert settings.opted_out(settings.NO_MEMORY)
    monkeypatch.setenv("HEIMDALL_NO_MEMORY", "0")
    monkeypatch.setenv("HEIMDALL_BRAKE", "end")
    assert not settings.opted_out(settings.NO_MEMORY) and settings.brake_mode() == "end"


@pytest.mark.parametrize(
    ("line", "off"),
    [
        *(
            (f"{key} = true", "memory")
            for key in ("HEIMDALL_NO_MEMROY", "HMD_NO_MEMORY", "no-memory", "HEIMDAL_NO_MEMORY")
        ),
        ("HEIMDALL_MEMORY_BD = '/a'", "memory"),
        ("HEIMDALL_NO_CLEAN_UP = true", "cleanup"),
        ("HEIMDALL_NO_BREAK = true", "brake"),
        ("HEIMDALL_BREAK = 'warn'", "brake"),
        ("HEIMDALL_AUTO_STRAY = false", "strays"),
        ("HMD_GC_TEMP_ROOTS = []", "temp"),
        *((f"{key} = 1", None) for key in ("HMD_SYSMON_DISK_WARN_PTC", "HEIMDALL_NO_GAET", "HEIMDALL_THEME", "colour")),
        ("HEIMDALL_NO_MEMORY = false\nHEIMDALL_NO_MEMROY = true", None),
    ],
)
def test_a_misspelt_opt_out_is_taken_on_the_safe_side(line, off, write, path, monkeypatch):
    monkeypatch.delenv("HMD_GC_TMP_ROOTS")
    path.with_name("auto-strays").touch()
    write(line)
    is_on = {
        "memory": not settings.opted_out(settings.NO_MEMORY),
        "cleanup": not settings.opted_out(settings.NO_CLEANUP),
        "brake": settings.brake_mode() == "pause",
        "strays": settings.ends_strays_unasked(),
        "temp": settings.temp_roots(),
    }
    assert [part for part in is_on if not is_on[part]] == [off] * bool(off)


@pytest.mark.isolated
def test_a_broken_file_bars_no_way_out(write, home):
    assert run("heimdall-setup", "install", "--yes", "--host=claude").returncode == 0
    write(BROKEN)
    for name, *arguments in (("heimdall-gate", "resume"), ("heimdall-setup", "uninstall", "--yes")):
        done = run(name, *arguments)
        assert (done.returncode, done.stderr.count("ignoring the file")) == (0, 1)
    assert not (home / ".claude/settings.json").exists()


@pytest.mark.isolated
def test_install_says_what_it_deletes_and_what_a_docked_host_would_miss(scratch):
    variables = {"HEIMDALL_NO_MEMORY": "1", "HEIMDALL_HOME": scratch / "moved"}
    said = run("heimdall-setup", "install", "--dry-run", "--host=claude", env=variables).stdout
    assert (
        "finished worktrees" in said and "not see your HEIMDALL_NO_MEMORY" in said and "not see HEIMDALL_HOME" in said
    )


@pytest.mark.isolated
def test_config_shows_each_value_and_its_source(write, path):
    write(f"HMD_SYSMON_DISK_WARN_PCT = 80\nHMD_GC_CC_KEEP = 1\nHEIMDALL_BRAKE = 'stop'\n{TYPO}")
    path.with_name("no-gate").touch()
    done = run("heimdall-setup", "config", "--json", env={"HMD_GC_CC_KEEP": "9"})
    document = json.loads(done.stdout)
    rows = {row["name"]: (row["value"], row["source"], row["origin"]) for row in document["settings"]}
    assert rows["HMD_SYSMON_DISK_WARN_PCT"] == (80, "file", f"{path}:1")
    assert rows["HMD_GC_CC_KEEP"] == (9, "variable", "HMD_GC_CC_KEEP")
    assert rows["HEIMDALL_NO_GATE"] == (True, "marker file", str(path.with_name("no-gate")))
    assert rows["HEIMDALL_BRAKE"] == ("warn", "default", None)
    assert (done.returncode, len(document["problems"]), len(done.stderr.splitlines())) == (0, 2, 2)
    assert re.search(r"DISK_WARN_PCT +80 +file \(~/.heimdall/config.toml:1\)", run("heimdall-setup", "config").stdout)


@pytest.mark.isolated
def test_every_command_names_a_typo_once_and_goes_on(write):
    write(TYPO)
    for line in (
        "cleanup --auto",
        "sysmon --line",
        "sysmon --agents",
        "gc",
        "gate status",
        "memory init",
        "guard check",
    ):
        name, *arguments = line.split()
        done = run(f"heimdall-{name}", *arguments)
        assert (done.returncode, done.stderr.count("did you mean HMD_SYSMON_DISK_WARN_PCT")) == (0, 1), line


@pytest.mark.isolated
def test_with_a_broken_file_reports_warn_and_nothing_is_changed(write, path, scratch):
    write(BROKEN)
    garbage = old(scratch / "tmp/hmd-old")
    for line, code in {"gc -n": 0, "gc": 2, "cleanup --auto": 2, "gate run true": 2, "memory init": 1}.items():
        name, *arguments = line.split()
        done = run(f"heimdall-{name}", *arguments)
        assert (done.returncode, done.stderr.count(f"{path}:2: ")) == (code, 1), line
    assert garbage.exists() and not (scratch / "work/memory.db").exists()
    assert run("heimdall-gc", "--home", scratch / "other").returncode == 0 and not garbage.exists()


@pytest.mark.isolated
def test_the_hook_obeys_the_file_and_loads_a_reader_only_for_one(write, scratch):
    agent = Agent("claude", scratch)
    payload = json.dumps(agent.payload("PreToolUse-Write"))
    imported_modules("heimdall-hook", stdin=payload)
    without = imported_modules("heimdall-hook", stdin=payload)
    write("HEIMDALL_NO_MEMORY = true\nHMD_GC_TMP_ROOTS = [\n  '/a',\n]\n" + TYPO)
    added = imported_modules("heimdall-hook", stdin=payload) - without
    assert added - {"heimdall.base.files", "heimdall.base.spelling", "errno"} == {
        "heimdall.base.config_file",
        "heimdall.base.plain_toml",
    }
    agent.turn("Why is the vault sealed?", "It was restarted.")
    write("HEIMDALL_NO_MEMORY = yes")
    agent.turn("Why is the vault sealed?", "It was restarted.")
    await_detached()
    assert not agent.store.exists()


@pytest.mark.isolated
def test_cleanup_spares_the_file_wherever_it_is(path, home, scratch):
    path.symlink_to(old(scratch / "tmp/hmd-settings", "HMD_GC_CC_KEEP = 1"))
    assert run("heimdall-gc").returncode == 0 and path.exists()
    large(home / ".cache/pip/blob")
    inside = old(home / ".cache/pip/heimdall/config.toml", "")
    deep("--apply", "--yes", "--pile", home / ".cache/pip", env={"HEIMDALL_HOME": inside.parent})
    assert inside.exists()
    deep("--apply", "--yes", "--pile", home / ".cache/pip")
    assert not inside.exists()


def test_the_file_in_its_usual_place_slows_no_walk(write, path):
    write("")
    assert not Protection() and Protection().objection(os.path.realpath(path))


@pytest.mark.isolated
def test_a_file_on_a_dead_mount_stops_no_job(path):
    try:
        server = os.open("/dev/fuse", os.O_RDWR)
        isolation.mount("hung", path.parent, "fuse", options=f"fd={server},rootmode=40000,user_id=0,group_id=0")
    except OSError as error:
        unavailable(f"it needs FUSE: {error}")
    done = run("heimdall-gate", "run", "--need", "1M", "true", timeout=30)
    assert done.returncode == 0 and f"{path} is on a mount that does not answer" in done.stderr


@pytest.mark.parametrize("name", ["HMD_GC_TEMP_TTL_MIN", "HMD_SYSMON_DISK_WARN_PCT", "HMD_GATE_RED_PCT"])
def test_doctor_names_a_bad_value_in_a_variable_as_in_the_file(name, write, monkeypatch):
    write(f'{name} = "soon"')
    assert [name in problem for problem in doctor.general_problems()] == [True]
    write("")
    monkeypatch.setenv(name, "soon")
    assert [name in problem for problem in doctor.general_problems()] == [True]
