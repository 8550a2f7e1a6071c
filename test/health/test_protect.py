import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.health.protect import MAX_BYTES, ProtectList, parse_patterns, read_protect_list
from support.garbage import repository, write
from support.tables import proc, table_of


@pytest.mark.parametrize(
    ("pattern", "protected"),
    [
        ("/tmp/a/hmd-keep", True),
        ("/tmp/a", True),
        ("/tmp/a/", True),
        ("/tmp/*", True),
        ("hmd-k*", True),
        ("HMD-KEEP", True),
        ("**/a/hmd-*", True),
        ("./a/hmd-keep", True),
        ("/", True),
        ("a//hmd-keep", True),
        ("//tmp/./a", True),
        ("a/.", True),
        ("../../a/hmd-keep", True),
        ("../b", False),
        ("/tmp/a/hmd", False),
        ("keep", False),
        ("/a", False),
    ],
)
def test_globs(pattern, protected):
    assert bool(ProtectList([pattern]).objection("/tmp/a/hmd-keep")) is protected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_reads_however_it_was_saved(home, encoding):
    write(home / ".heimdall/protect", '~/a b\r\n\r\n# c\r\n  d.log  # why\r\n"$HOME/e"'.encode(encoding))
    protect = read_protect_list()
    assert all(protect.objection(path) for path in (f"{home}/a b/x", "/x/d.log", f"{home}/e"))
    assert not protect.objection("/x/# c", "/x/other")


@pytest.mark.parametrize(
    "line",
    ["$HEIMDALL_HOME/logs/a.log", "${HOME}/.heimdall/**/logs/*", "{b,a}.log", "logs/{a,b}.{txt,log}", "$LOGS/a*"],
)
def test_globs_as_a_shell_user_writes_them(home, line, monkeypatch):
    monkeypatch.setenv("LOGS", f"{home}/.heimdall/logs")
    write(home / ".heimdall/protect", line)
    assert read_protect_list().objection(f"{home}/.heimdall/logs/a.log")
    assert not read_protect_list().objection(f"{home}/c.log")


def test_a_pattern_through_a_symlink_protects_the_real_path(home):
    (home / "link").symlink_to(home / "real")
    write(home / ".heimdall/protect", "~/link/hmd-*")
    assert read_protect_list().objection(f"{home}/real/hmd-1")


@pytest.mark.parametrize(
    "spoil", [lambda p: p.mkdir(), lambda p: p.symlink_to("gone"), lambda p: p.write_text("x" * (MAX_BYTES + 1))]
)
def test_a_list_that_cannot_be_read_protects_everything(home, spoil):
    (home / ".heimdall").mkdir()
    spoil(home / ".heimdall/protect")
    assert "cannot be read" in read_protect_list().objection("/anything")


@pytest.mark.parametrize("pattern", ["mock_cp.py", "*mock_cp*", "python3 *--port 9", "/srv/demo", "/srv/demo/x/*.py"])
def test_a_process_is_known_by_many_names(pattern):
    table = table_of(proc(5, 1, "python3 x/mock_cp.py --port 9", cwd="/srv/demo"), proc(6, 1, "python3 y.py", cwd="/"))
    assert ProtectList([pattern]).objection_to_ending(table, table.by_pid[5])
    assert not ProtectList([pattern]).objection_to_ending(table, table.by_pid[6])


@given(st.text(min_size=1).filter(lambda name: "/" not in name))
def test_any_path_protects_itself(name):
    assert ProtectList([f"/x/{name}"]).objection(f"/x/{name}")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("/.worktrees/spike", "spike"),
        ("/.worktrees/spike/\r\n", "spike"),
        ("\ufeff/.worktrees/sp*\t# keep", "spike"),
        ("spike\t# keep", "spike"),
        ("my\\ spike", "my spike"),
        ("my\\ spike  # keep", "my spike"),
        ("spike\\ ", "spike "),
        ("\\#12", "#12"),
        ("\\!now", "!now"),
        ("/**/.worktrees/**/spike", "spike"),
        ("spike-[[:digit:]]", "spike-1"),
        ("spike-[^a]", "spike-A"),
        (".worktrees/*\n!.worktrees/spike", "spike"),
    ],
)
def test_lines_as_in_gitignore(tmp_path, home, line, name):
    (tmp_path / "app/.git").mkdir(parents=True)
    write(home / ".heimdall/protect", line)
    assert read_protect_list().objection(f"{tmp_path}/app/.worktrees/{name}")
    assert not read_protect_list().objection(f"{tmp_path}/app/other")


PIECES = [*"ab/ *?#!\t-[]\\", "**", "**/", "/**", "\\ ", "\\#", "\\*", "[ab]", "[!a]", "[^b]", "[]a]", "[[:alpha:]]"]
NAMES = ["a", "b", "A", "ab", "a b", "a ", " a", "#a", "!a", "*", "a\t", "[a]", "]", "-", "\\"]
PATHS = [*NAMES, *(f"{top}/{name}" for top in ("a", "b", "a/b", "b/a/a") for name in NAMES)]


def test_whatever_git_would_match_is_protected(tmp_path):
    repo = repository(tmp_path / "app")

    @given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join), min_size=1, max_size=2))
    def check(lines):
        text = "\n".join(lines) + "\n"
        write(repo / ".gitignore", text)
        ask = ["git", "-C", repo, "check-ignore", "-z", "--stdin"]
        ignored = subprocess.run(ask, input="\0".join(PATHS), capture_output=True, text=True).stdout.split("\0")[:-1]
        protect = ProtectList(parse_patterns(text))
        assert [path for path in ignored if not protect.objection(f"{repo}/{path}")] == []

    check()
