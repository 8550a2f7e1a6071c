import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.units import GIB, MIB
from heimdall.system.mounts import Mount
from heimdall.system.wslconfig import MAX_BYTES, MAX_PROBLEMS, WslConfig, parse_wslconfig, read_wslconfig

TEXT = """\
# Limits für WSL
[wsl2]
memory=12GB # of 16
  Swap = "4096MB"
processors=6
swapFile=D:\\\\swap.vhdx

[experimental]
autoMemoryReclaim=Gradual
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_however_it_was_saved(encoding, newline):
    assert parse_wslconfig(TEXT.replace("\n", newline).encode(encoding)) == WslConfig(
        None, 12 * GIB, 4 * GIB, 6, "gradual"
    )


@pytest.mark.parametrize(
    ("text", "memory", "problem"),
    [
        ("[WSL2]\nMEMORY=512M", 512 * MIB, None),
        ("[wsl2]\nmemory=1024", 1024, None),
        ("[wsl2]\n#memory=4GB", None, None),
        ("[wsl2]\nmemory=8gb", None, "line 2: WSL ignores `memory=8gb`: a size is a whole number and an upper-case"),
        ("[wsl2]\nmemory=1.5GB", None, "like 1536MB"),
        ("[wsl2]\nmemory=4 GB", None, "like 4GB"),
        ("[wsl2]\nmemory=4GiB", None, "like 4GB"),
        ("[wsl2]\nmemory=", None, "like 8GB"),
        ("[wsl2]\nmemory=4GB ; half", None, "like 8GB"),
        ('[wsl2]\nmemory="4GB', None, "a quote is not closed"),
        ("[wsl2]\nmemory=4GB\nmemory=8GB", 4 * GIB, "line 3: WSL ignores `memory=8GB`: only the first"),
        ("memory=4GB", None, "it belongs under [wsl2]"),
        ("[wsl2]\nmemory: 4GB", None, "like memory=8GB"),
        ("[wsl2]\n; note\nmemory=4GB", 4 * GIB, "a comment starts with #"),
        ("[wsl 2]", None, "like [wsl2]"),
        ("[wsl2]\nprocessors=all", None, "a whole number"),
        ("[wsl2]\nautoMemoryReclaim=gradual", None, "it belongs under [experimental]"),
        ("[experimental]\nautoMemoryReclaim=on", None, "one of disabled, gradual, dropCache"),
    ],
)
def test_what_wsl_accepts(text, memory, problem):
    config = parse_wslconfig(text.encode())
    assert config.memory_bytes == memory
    assert [problem in said for said in config.problems] == ([True] if problem else [])


def test_no_swap_is_not_the_default():
    assert parse_wslconfig(b"[wsl2]\nswap=0").swap_bytes == 0


@given(
    st.binary()
    | st.lists(st.sampled_from([*'[]="#\n 8.G', "wsl2", "memory", "swap"])).map(lambda s: "".join(s).encode())
)
def test_any_content_gives_a_short_answer(content):
    assert len(parse_wslconfig(content).problems) <= MAX_PROBLEMS + 1


@pytest.fixture
def drive(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin")
    for name in ("Ann Lee", "bob", "Public"):
        (tmp_path / "c/Users" / name).mkdir(parents=True)
    (tmp_path / "c/Users/Ann Lee/.wslconfig").write_text("[wsl2]\nmemory=4GB")
    return tmp_path / "c"


def read(drive):
    return read_wslconfig([Mount(str(drive), "9p", "C:\\")])


def test_the_only_profile_with_a_file_is_ours(drive):
    assert read(drive) == WslConfig(str(drive / "Users/Ann Lee/.wslconfig"), 4 * GIB)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("USERPROFILE", "{}/Users/bob"),
        ("USERPROFILE", "C:\\Users\\bob"),
        ("PATH", "/usr/bin:{}/Users/bob/AppData/Local/Microsoft/WindowsApps"),
        ("HOME", "/home/Bob"),
    ],
)
def test_among_several_profiles_ours_must_be_named(drive, monkeypatch, name, value):
    (drive / "Users/bob/.wslconfig").write_text("[wsl2]\nmemory=2GB")
    assert "set USERPROFILE" in read(drive).problems[0]
    monkeypatch.setenv(name, value.format(drive))
    assert read(drive).memory_bytes == 2 * GIB


def test_another_profiles_file_does_not_stand_in_for_ours(drive, monkeypatch):
    monkeypatch.setenv("USERPROFILE", "C:\\Users\\bob")
    assert read(drive) == WslConfig()


def test_unreadable_is_not_absent(drive):
    assert "drive is not available" in read_wslconfig([]).problems[0]
    (drive / "Users/Ann Lee/.wslconfig").write_bytes(b"#" * (MAX_BYTES + 1))
    assert "Larger than the limit" in read(drive).problems[0]
