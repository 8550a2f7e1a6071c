"""The scratch folder and the children of one run. Everything that the run starts or writes goes through here."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from heimdall import settings
from heimdall.system import IS_MACOS
from heimdall.watcher.channel import dismiss_all
from support.smoke.outcomes import Differs, Skipped

SUBJECT = Path(__file__).with_name("subject.py")
PATIENCE_SECONDS = 20
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_INHERITED = ("PATH", "LD_LIBRARY_PATH")
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Interrupted(BaseException):
    pass


class Stage:
    def __init__(self):
        self.callers_environment = dict(os.environ)
        self.real_folders = [settings.user_home(), settings.temp_folder()]
        self._children, self._signal, self._began = [], 0, time.time()

    def __enter__(self):
        # A signal is only noted, so that none can come between starting something and writing it down.
        for number in _ENDING_SIGNALS:
            signal.signal(number, self._note)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # A child that nobody has waited for keeps its pid.
        # Every subject ends when this pipe closes, so even a KILL of the run leaves none.
        self.lifeline, self._lifeline_writer = os.pipe()
        self.folder = Path(tempfile.mkdtemp(prefix="heimdall-smoke-", dir=neutral_folder())).resolve()
        self.work = self.folder / "my project"
        self.environment = _scratch_environment(self.folder)
        for name in [name for name in os.environ if name.startswith(("HEIMDALL_", "HMD_", "XDG_", "GIT_"))]:
            del os.environ[name]
        os.environ.update(self.environment)
        return self

    def __exit__(self, *_):
        os.close(self._lifeline_writer)
        try:
            self.clear()
            dismiss_all(self.environment["HEIMDALL_HOME"])
            deadline = time.monotonic() + PATIENCE_SECONDS
            while self.stragglers() and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            shutil.rmtree(self.folder)

    def clear(self):
        """End the children so far."""
        while self._children:
            _end(self._children.pop())

    def heed_signals(self):
        if self._signal:
            raise Interrupted(self._signal)

    def sleep(self, seconds):
        time.sleep(seconds)
        self.heed_signals()

    def until(self, condition, seconds=PATIENCE_SECONDS):
        """Its last answer, which is false if the time ran out."""
        deadline = time.monotonic() + seconds
        while not (answer := condition()) and time.monotonic() < deadline:
            self.sleep(0.02)
        return answer

    def start(self, argv, env=None, **options):
        """A child that leads a process group of its own."""
        self.heed_signals()
        self.work.mkdir(exist_ok=True)
        apart = {} if options.get("start_new_session") else {"process_group": 0}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        child = subprocess.Popen(
            [str(word) for word in argv],
            env=self.environment | (env or {}),
            cwd=self.work,
            pass_fds=[self.lifeline],
            encoding="utf-8",
            errors="replace",
            **streams | apart | options,
        )
        self._children.append(child)
        return child

    def run(self, argv, **options):
        child = self.start(argv, **options)

        def finish():
            with suppress(subprocess.TimeoutExpired):
                return child.communicate(timeout=0.1)

        if not (output := self.until(finish)):
            raise Differs(f"{Path(argv[0]).name} did not end within {PATIENCE_SECONDS} s")
        return subprocess.CompletedProcess(argv, child.returncode, *output)

    def tool(self, name, *arguments):
        """What a system tool prints. On macOS Apple's own go first, as Homebrew's take other options."""
        folders = (self.environment.get("PATH", ""), _SYSTEM_PATH)
        if not (program := shutil.which(name, path=":".join(folders[::-1] if IS_MACOS else folders))):
            raise Skipped(f"{name} is not installed")
        try:
            done = self.run([program, *arguments], env={"LC_ALL": "C"})
        except (OSError, Differs) as error:
            raise Skipped(f"{name} failed: {error}") from None
        if done.returncode and not done.stdout:
            raise Skipped(f"{name} failed: {last_line(done.stderr) or f'exit code {done.returncode}'}")
        return done.stdout

    def subject_argv(self, *traits, script=SUBJECT):
        return [sys.executable, "-I", "-S", str(script), str(self.lifeline), *traits]

    def subject(self, *traits, script=SUBJECT, **options):
        """A waiting child, with what it said of itself as `said`."""
        child = self.start(self.subject_argv(*traits, script=script), **options)
        child.said = self.hear(child)
        return child

    def hear(self, child):
        is_ready = self.until(lambda: select.select([child.stdout], [], [], 0.05)[0])
        if not (line := is_ready and child.stdout.readline()):
            raise Differs("a child of this run did not answer")
        return json.loads(line)

    def stragglers(self):
        """Detached work of this run, known by its scratch folder. It is only waited for: it ends by itself."""
        with suppress(ChildProcessError):
            while not self._children and os.waitpid(-1, os.WNOHANG)[0]:  # The watcher is a child that no Popen knows.
                pass
        found = []
        for pid in set(psutil.pids()) - {os.getpid()}:
            with suppress(psutil.Error, OSError, RuntimeError, SystemError):
                process = psutil.Process(pid)
                is_recent = process.create_time() > self._began - 3600  # The clock may have been set.
                if is_recent and process.environ().get("HEIMDALL_HOME") == self.environment["HEIMDALL_HOME"]:
                    found.append(pid)
        return found

    def _note(self, number, _):
        self._signal = number


def script(name):
    return Path(sys.executable).with_name(name)


def last_line(text):
    return text.strip().rpartition("\n")[2]


def _end(child):
    if child.returncode is None:  # Until it is waited for, nothing else can have its group's number.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            child.wait(2)  # A df on a dead mount may never end.


def neutral_folder():
    """The hook and the memory look upwards for a repository and for waiting writes, and must find nobody's."""
    for folder in (Path(name).resolve() for name in (settings.temp_folder(), "/tmp", "/var/tmp")):
        marks = (above / name for above in (folder, *folder.parents) for name in (".git", settings.SPOOL_FOLDER))
        if os.access(folder, os.W_OK) and not any(map(os.path.lexists, marks)):
            return folder
    raise Skipped("no temp folder is writable and outside every git repository; set TMPDIR to one that is")


def _scratch_environment(folder):
    for name in ("home", "tmp"):
        (folder / name).mkdir()
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
        "HOME": f"{folder}/home",
        "TMPDIR": f"{folder}/tmp",
        settings.HOME.name: f"{folder}/home/.heimdall",
        settings.TMP_ROOTS.name: f"{folder}/tmp",
        settings.MEMORY_DB.name: f"{folder}/memory.db",
        # So a hook starts no cleanup and no watcher, and the gate no watcher.
        **{switch.name: "1" for switch in (settings.NO_CLEANUP, settings.NO_BRAKE, settings.NO_GATE)},
    }
