"""Every test gets a scratch home. Those marked `isolated` also get their own processes and mounts."""

import os
import signal
import traceback

import hypothesis
import pytest

from support import isolation, tripwire
from support.commands import unavailable

ISOLATED_TIMEOUT_SECONDS = 240
SKIPPED = 75

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")
tripwire.install()
# `&` and `nohup` hand these down ignored, and no process of a test could then be ended by them.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGHUP, signal.SIGQUIT):
    signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """`tmp_path/home` is HOME, `tmp_path/tmp` the only temp root, and `tmp_path/work` the working folder."""
    environment = isolation.scratch_environment(str(tmp_path))
    for name in os.environ.keys() - environment.keys():
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tripwire, "armed", True)
    return tmp_path


@pytest.fixture
def home(scratch):
    return scratch / "home"


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run the body of an isolated test in a child. Its fixtures are set up outside, so they must start nothing."""
    if not pyfuncitem.get_closest_marker("isolated"):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    folder = pyfuncitem.funcargs["tmp_path"]
    outcome = folder / ".outcome"

    def body():
        assert isolation.is_isolated() and os.getpid() == 2
        tripwire.armed = False
        signal.alarm(ISOLATED_TIMEOUT_SECONDS)
        try:
            pyfuncitem.obj(**arguments)
        except pytest.skip.Exception as skip:
            outcome.write_text(str(skip))
            return SKIPPED
        except BaseException:
            outcome.write_text(traceback.format_exc(), errors="backslashreplace")
            return 1
        return 0

    # The whole run's folder stays visible, for fixtures that several tests share.
    code = isolation.run_isolated(body, keep=[folder.parent])
    if code == isolation.UNAVAILABLE:
        unavailable("it needs private pid and mount namespaces")
    if code == SKIPPED:
        pytest.skip(outcome.read_text())
    if code:
        pytest.fail(outcome.read_text() if outcome.exists() else f"the test ended with status {code}", pytrace=False)
    return True
