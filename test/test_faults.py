"""Every command's main job under each fault. `run_argv` itself fails on a traceback, an internal error or a hang."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from heimdall.base.units import MIB
from support import payloads
from support import real_processes as real
from support.cgroup import memory_cgroup
from support.commands import run, run_argv, script
from support.garbage import old, repository, worktree, write
from support.isolation import make_read_only, mount

pytestmark = pytest.mark.isolated

ESCAPE = "\x1b]0;owned\x07\x1b[31m"
NOTE = "---\nname: a\ndescription: caf\u00e9 \x1b[31m\ntype: user\n---\nbody\n"
GRADES, SUCCESS, MAY_REFUSE = {0, 1, 2}, {0}, {0, 1}


def jobs():
    """The arguments, stdin and the exit codes that are no failure. The hot paths come first."""
    here = {"cwd": os.getcwd()}
    bad_note = {"file_path": os.path.expanduser("~/.qwen/memories/bad.md"), "content": "no frontmatter"}
    write_call = json.dumps(payloads.load("qwen", "PreToolUse-write_file") | here | {"tool_input": bad_note})
    return [
        (["heimdall-sysmon", "--quiet"], "", GRADES),
        (["heimdall-cleanup", "--json"], "", GRADES),
        (["heimdall-cleanup", "--advise", "--quick"], "", SUCCESS),
        (["heimdall-cleanup", "--auto", "--quick"], "", SUCCESS),
        (["heimdall-gate"], "", GRADES),
        (["heimdall-gate", "run", "--need", "1M", "--", "true"], "", SUCCESS),
        (["heimdall-memory", "add-insight", "s", "sre", f"Redis caf\u00e9 {ESCAPE}"], "", MAY_REFUSE),
        (["heimdall-memory", "query", "redis"], "", MAY_REFUSE),
        (["heimdall-guard"], write_call, SUCCESS),
        (["heimdall-hook", "--host", "claude"], json.dumps(payloads.load("claude", "SessionStart") | here), SUCCESS),
        (["heimdall-sysmon", "--agents"], "", SUCCESS),
        (["heimdall-cleanup", "--verbose"], "", GRADES),
        (["heimdall-cleanup", "--strays"], "", SUCCESS),
        (["heimdall-cleanup", "--deep"], "", SUCCESS),
        (["heimdall-cleanup", "--apply"], "", SUCCESS),
        (["heimdall-gc", "run"], "", SUCCESS),
        (["heimdall-guard", "fix", "--apply"], "", MAY_REFUSE),
        (["heimdall-setup", "install", "--host", "claude", "--yes"], "", MAY_REFUSE),
    ]


HOT_JOBS = 10


class Machine:
    """A user's world, with things that no command may harm."""

    def __init__(self, tmp_path, **user):
        self.home, self.user = tmp_path / "home", user
        os.environ.update(HMD_GC_WORKTREE_MIN_AGE_MIN="0", HMD_STRAY_AGE_MIN_SEC="0", HMD_GATE_YELLOW_PCT="0")
        repo = repository(tmp_path / "work")
        os.chdir(repo)
        self.garbage = old(tmp_path / "tmp/hmd-1")
        self.wanted = {
            write(worktree(repo) / ".env", "SECRET=1"): "SECRET=1",
            write(self.home / ".qwen/memories/a.md", NOTE): NOTE,
            old(self.home / ".heimdall/team.json", "{}"): "{}",
        }
        self.settings = write(self.home / ".claude/settings.json", '{"model": "mine"}')
        run("heimdall-memory", "add-insight", "s", "sre", "The first lesson")
        if user:
            real.hand_to_nobody(tmp_path)
        name = real.write_script(tmp_path / f"{ESCAPE}/claude")
        shutil.copy("/bin/sleep", tmp_path / "\x1b[2Jx")
        self.pids = [real.orphan(real.python(name, ESCAPE), True, cwd=os.path.dirname(name), **user)]
        self.pids.append(real.orphan([tmp_path / "\x1b[2Jx", "600"], env={"CLAUDECODE": "1"}, **user))

    def run(self, job, wrap=lambda argv: argv, **options):
        (name, *arguments), stdin, codes = job
        done = run_argv(wrap([script(name), *arguments]), stdin=stdin, **self.user, **options)
        assert done.returncode in codes, done
        assert "\x1b" not in done.stdout + done.stderr, done
        return done

    def run_all(self, **options):
        return [self.run(job, **options) for job in jobs()]

    def assert_unharmed(self):
        assert all(map(real.is_alive, self.pids))
        assert {path: path.read_text() for path in self.wanted} == self.wanted
        assert json.loads(self.settings.read_text())["model"] == "mine"
        assert "The first lesson" in run("heimdall-memory", "query", "first lesson").stdout


def test_a_full_disk(tmp_path):
    mount("tmpfs", tmp_path, "tmpfs", options="size=4m")
    for name in ("home", "tmp", "work"):
        (tmp_path / name).mkdir()
    machine = Machine(tmp_path)
    for job in jobs():
        subprocess.run(["sh", "-c", "cat /dev/zero >>../fill"], capture_output=True)
        machine.run(job)
    machine.assert_unharmed()
    (tmp_path / "fill").unlink()
    assert not machine.garbage.exists() and run("heimdall-memory", "check").returncode == 0


def test_a_read_only_home(tmp_path):
    mount("tmpfs", tmp_path / "home", "tmpfs")
    machine = Machine(tmp_path)
    make_read_only(tmp_path / "home")
    machine.run_all()
    machine.assert_unharmed()
    assert not machine.garbage.exists()


@pytest.mark.parametrize("home", ["/nonexistent/home", None])
def test_a_missing_home_for_an_unprivileged_user(tmp_path, home):
    machine = Machine(tmp_path, **real.as_nobody())
    machine.run_all(env={"HOME": home})
    machine.assert_unharmed()


def test_the_hot_paths_within_64_mb(tmp_path):
    machine = Machine(tmp_path)
    with memory_cgroup(64 * MIB) as group:
        for job in jobs()[:HOT_JOBS]:
            machine.run(job, group.wrap)
        assert group.oom_kills() == 0
    machine.assert_unharmed()


def test_other_users_processes_hidden(tmp_path):
    machine = Machine(tmp_path, **real.as_nobody())
    leak = real.orphan(real.python(real.write_script(tmp_path / "mock_cp.py")), True, **machine.user)
    roots_keeper = write(machine.home / ".heimdall/presence-keeper/a__b.pid", "2\n")
    real.hand_to_nobody(tmp_path)
    subprocess.run(["mount", "-o", "remount,hidepid=2", "/proc"], check=True)
    machine.run_all()
    machine.assert_unharmed()
    assert roots_keeper.exists() and not machine.garbage.exists() and not real.is_alive(leak)


def test_processes_starting_and_dying_fast(tmp_path):
    machine = Machine(tmp_path)
    churn = real.child(["sh", "-c", "while :; do (CLAUDECODE=1 sleep 0.01 &); done"])
    machine.run_all()
    machine.assert_unharmed()
    assert churn.poll() is None


def test_a_closed_pipe_is_quiet(tmp_path):
    machine = Machine(tmp_path)
    reader, writer = os.pipe()
    os.close(reader)
    for (name, *arguments), stdin, codes in jobs():
        done = subprocess.run([script(name), *arguments], input=stdin, text=True, stdout=writer, stderr=subprocess.PIPE)
        assert "Broken pipe" not in done.stderr and "Traceback" not in done.stderr, done
        assert done.returncode in (SUCCESS if stdin else {*codes, 141}), done
    machine.assert_unharmed()


def test_ctrl_c(tmp_path):
    """The signal comes with the command's first write or unlink, so in the middle of its work."""
    machine = Machine(tmp_path)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt = ["strace", "-o", os.devnull, "-e", "inject=write,pwrite64,unlinkat:signal=INT:when=1"]
    codes = [
        machine.run((argv, stdin, SUCCESS if stdin else {*codes, 130}), lambda argv: [*interrupt, *argv]).returncode
        for argv, stdin, codes in jobs()
    ]
    machine.assert_unharmed()
    assert codes.count(130) > len(codes) / 2


def test_an_ascii_locale(tmp_path):
    machine = Machine(tmp_path)
    shown = machine.run_all(env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert all(done.stdout.isascii() for done in shown)
    machine.assert_unharmed()
    assert "caf\u00e9" in run("heimdall-memory", "query", "redis").stdout


def test_paths_with_spaces_newlines_and_undecodable_bytes(tmp_path):
    odd = tmp_path / os.fsdecode(b"a b\n'\xff$(x)")
    for name in ("home", "tmp"):
        (odd / name).mkdir(parents=True)
    os.environ.update(HOME=f"{odd}/home", TMPDIR=f"{odd}/tmp")
    del os.environ["HMD_GC_TMP_ROOTS"]
    machine = Machine(odd)
    assert all(done.returncode == 0 for done, job in zip(machine.run_all(), jobs(), strict=True) if job[2] != GRADES)
    machine.assert_unharmed()
    assert not machine.garbage.exists()


def test_twenty_copies_at_once(tmp_path):
    machine = Machine(tmp_path)
    writers = [
        job
        for job in jobs()
        if not {"--quiet", "--json", "--advise", "--agents", "--verbose", "--strays", "--deep", "query"} & set(job[0])
    ]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(machine.run, [job for job in writers for _ in range(20)]))
    machine.assert_unharmed()
    assert len(json.loads(run("heimdall-memory", "query", "redis", "--json").stdout)["results"]) == 20
    assert run("heimdall-cleanup", "--history").stdout.count("hmd-1") == 1
    assert (
        machine.settings.read_text().count("heimdall-hook")
        == len([hook for groups in json.loads(machine.settings.read_text())["hooks"].values() for hook in groups])
        < 15
    )
