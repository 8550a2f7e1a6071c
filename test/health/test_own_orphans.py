import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.health.own_orphans import SUITE_COMMANDS, Places, is_bare_python, is_spawner, own_signature
from heimdall.known.commands import parse_command

FILES = {"/srv/heimdall/pyvenv.cfg", "/home/dev/.heimdall/keeper/loop.py", "/opt/heimdall/bin/heimdall-presence"}
PLACES = Places("/home/dev", "/var/hmd", FILES.__contains__)


def signature(line, places=PLACES, cwd=None):
    return own_signature(parse_command(tuple(line.split())), places, cwd)


@pytest.mark.parametrize(
    "line",
    [
        "python3 /tmp/x/mock_cp.py",
        "python3 mock_cp.py --port 1",
        "/tmp/x/mock_cp.py",
        "python3.12 -u -X dev -Wignore /x/mock_cp.py",
        "python3 -uB -- /x/mock_cp.py",
        "/Library/Frameworks/Python.app/Contents/MacOS/Python /opt/heimdall/bin/presence-doctor",
        "bash -e /opt/x/presence-doctor",
        "python3 /home/dev/.heimdall/keeper/loop.py",
        "python3 /opt/heimdall/bin/anything",
        "python3 - /opt/heimdall/bin/x",
        "python3 -u - /home/dev/.heimdall/x",
        "python3 /var/hmd/a/b.py",
    ],
)
def test_own_commands_match(line):
    assert signature(line)


@pytest.mark.parametrize(
    "line",
    [
        "vim /x/mock_cp.py",
        "tail -f /home/dev/.heimdall/logs/a.log",
        "python3 -m pytest mock_cp.py",
        "python3 -mpytest mock_cp.py",
        "python3 /usr/bin/pytest mock_cp.py",
        "python3 -c mock_cp.py",
        "python3 -uc /opt/heimdall/bin/x",
        "python3 -W mock_cp.py app.py",
        "bash -c /x/presence-doctor",
        "bash /opt/heimdall/bin/heimdall-presence-doctor --bg",
        "bash /opt/heimdall/bin/heimdall-presence keeper-loop --pidfile /home/dev/.heimdall/python__s.pid",
        "node /x/mock_cp.py",
        "node /home/dev/.heimdall/x.js",
        "python3 /x/not_mock_cp.py",
        "python3 /x/mock_cp.py.bak",
        "python3 app.py /home/dev/.heimdall/config",
        "python3 - --config=/home/dev/.heimdall/x",
        "python3 - serve /opt/heimdall/bin/x",
        "python3 -",
        "python3 /home/heimdall/app.py",
        "python3 /home/heimdall/bin/backup.py",
        "python3 /Users/heimdall/bin/backup.py",
        "python3 /src/heimdall/manage.py",
        "python3 /src/heimdall/bin/train.py",
        "python3 - /src/heimdall/bin/train.py",
        "python3 heimdall/bin/train.py",
        "python3 /src/app/.heimdall/train.py",
        "python3 /src/my-heimdall/bin/x",
        "python3 /srv/heimdall/bin/celery",
        "python3 /home/dev/.virtualenvs/heimdall/bin/celery",
        "python3 /opt/conda/envs/heimdall/bin/jupyter",
        "/x/heimdall/bin/python /x/heimdall/bin/gunicorn",
        "/opt/heimdall/bin/python app.py",
        "python3 /home/dev/.heimdall/../train.py",
        "python3 /home/dev/.heimdall-old/x.py",
        "python3 /var/hmd2/x.py",
        "python3 /tmp/hmd-x/y.py",
        *(f"python3 /home/dev/.heimdall/venv/bin/{name} --auto" for name in sorted(SUITE_COMMANDS)),
        *(f"python3 /opt/heimdall/bin/{name}" for name in sorted(SUITE_COMMANDS)),
    ],
)
def test_look_alikes_do_not(line):
    assert signature(line) is None


@pytest.mark.parametrize("heimdall_home", ["/home/dev", "/home"])
def test_a_heimdall_home_at_or_above_the_home_folder_is_no_signature(heimdall_home):
    assert signature("python3 /home/dev/train.py", PLACES._replace(heimdall_home=heimdall_home)) is None


def test_the_bin_of_a_user_called_heimdall_is_no_signature():
    assert signature("python3 /data/heimdall/bin/x", PLACES._replace(home="/data/heimdall")) is None


def test_a_relative_script_counts_only_where_it_exists():
    assert signature("python3 loop.py", cwd="/home/dev/.heimdall/keeper")
    assert signature("python3 train.py", cwd="/home/dev/.heimdall/keeper") is None


@pytest.mark.parametrize(
    ("line", "expected"),
    [("python3 -", True), ("/usr/bin/python3.12 -", True), ("python3 -c x", False), ("python3 - x", False)],
)
def test_bare_python(line, expected):
    assert is_bare_python(parse_command(tuple(line.split()))) is expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("bash /x/heimdall-presence keeper-loop --interval 20", True),
        ("heimdall-presence beat", True),
        ("heimdall-presence status beat", False),
        ("vim heimdall-presence roster", False),
    ],
)
def test_spawner(line, expected):
    assert is_spawner(parse_command(tuple(line.split()))) is expected


@given(
    st.sampled_from(["vim", "tail -f", "python3 app.py", "python3 -m x", "python3 -c", "sh -c"]), st.lists(st.text())
)
def test_no_later_argument_makes_a_signature(start, words):
    assert own_signature(parse_command((*start.split(), *words, "/x/.heimdall/mock_cp.py")), PLACES) is None
