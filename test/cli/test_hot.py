"""The hot reader gives what Typer would, and every natural spelling of a call is hot."""

import io
import itertools
import re
import shutil
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache
from importlib import import_module
from inspect import signature
from unittest import mock

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

from heimdall.base.errors import UsageError
from heimdall.base.loading import load
from heimdall.cli import hot, typer_app
from heimdall.cli.memory.free_text import in_plain_order
from heimdall.cli.reference.files import read_programs
from heimdall.cli.reference.grammar import Takes
from heimdall.reclaim.kinds import AS_HOLD, KINDS
from support.commands import HEAVY_MODULES, imported_modules, run, run_through_typer
from support.garbage import age, claude_versions, gc, old, repository, worktree
from support.spellings import SPELLINGS

# The calls come from what Typer declares, so they owe nothing to the generated specs.
VERBS = [
    verb
    for main, *_ in read_programs()
    for verb in main.walk()
    if main.name != "heimdall-setup" and not verb.needs_verb
]
ODD_WORDS = [
    *("", "-", "--", "-5", "0", "7", "007", "+1", " 2", "\u0663", "x y", "\udcff", "=", "TREE", "Claude", "core set"),
    *("-h", "--help", "--version", "--jso", "--json=", "--json=1", "--db", "--db=x is slow", "--follow-up"),
    *("-qn", "-nq", "-qx", "-q-", "-q=", "-q--json", "-vy", "-never do it", "core", "run", "check", "status"),
]
SLOW_MODULES = {*HEAVY_MODULES, "enum", "json", "re"}
LEFTOVER = ".heimdall-removing-" + "0" * 16
SMALL_GARBAGE = {"hmd-1", "hmd-2", "a", "a.log", "reminded-s0"}
ALL_GARBAGE = {*SMALL_GARBAGE, "a__b__s1.pid", "2.1.0", "2.1.1", "agent-1", LEFTOVER}
each_verb = pytest.mark.parametrize("verb", VERBS, ids=lambda verb: " ".join(verb.path))


def package(program):
    return f"heimdall.cli.{program.removeprefix('heimdall-')}"


def hot_call(program, words):
    reorder = in_plain_order if program == "heimdall-memory" else list
    return hot.read(import_module(f"{package(program)}.hot_spec").VERBS, reorder(words))


@cache
def typer_command(program):
    return typer.main.get_command(import_module(f"{package(program)}.app").app)


def typer_call(program, words):
    """What Typer would run, without running it."""
    calls = []
    with (
        mock.patch.object(typer_app, "load", lambda function: lambda **options: calls.append((function, options)) or 0),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        suppress(SystemExit, UsageError),
    ):
        typer_command(program).main(list(words), prog_name=program)
    return calls[0] if calls else None


def assert_same(ours, theirs):
    """Types too: True is not 1, and an enum's member is not its word."""
    assert theirs and (ours[0], repr(sorted(ours[1].items()))) == (theirs[0], repr(sorted(theirs[1].items())))


def value_of(parameter):
    return st.sampled_from(parameter.words or ("1", "25"))


@st.composite
def natural_calls(draw, verb):
    """Any options, in any order and spelling, among the arguments."""
    options = [option for option in verb.options if option.flags[-1] not in ("--help", "--version")]
    chosen = draw(st.lists(st.sampled_from(options), max_size=5)) if options else []
    chosen += [one for one in options if one.is_required]
    before, pieces = [], []
    for option in chosen:
        piece = [draw(st.sampled_from(option.flags))]
        if option.takes is not Takes.NOTHING:
            value = draw(value_of(option))
            piece = draw(st.sampled_from([[*piece, value], [f"{piece[0]}={value}"]]))
        if verb.path[0] == "heimdall-memory" and option.flags[0] in ("--db", "--json") and draw(st.booleans()):
            before += piece
        elif pieces and all(re.fullmatch(r"-\w+", one[0]) for one in (pieces[-1], piece)) and draw(st.booleans()):
            pieces[-1] = [pieces[-1][0] + piece[0][1:]]
        else:
            pieces.append(piece)
    count = draw(st.integers(sum(one.is_required for one in verb.arguments), len(verb.arguments)))
    texts = [
        draw(value_of(one)) for one in verb.arguments[:count] for _ in range(draw(st.integers(1, 1 + one.repeats)))
    ]
    if draw(st.booleans()):
        texts.insert(0, "--")
    if any(one.takes is Takes.COMMAND for one in verb.arguments):
        pieces.append([*texts, "--need", "-x"])
    elif texts[:1] == ["--"]:
        pieces.append(texts)
    else:
        places = sorted(draw(st.integers(0, len(pieces))) for _ in texts)
        for place, text in reversed(list(zip(places, texts, strict=True))):
            pieces.insert(place, [text])
    return [*before, *verb.path[1:], *itertools.chain(*pieces)]


@st.composite
def odd_calls(draw, verb):
    """A natural call with words added and dropped."""
    words = draw(natural_calls(verb))
    flags = [flag for option in verb.options for flag in option.flags]
    for extra in draw(st.lists(st.sampled_from([*ODD_WORDS, *flags]) | st.none(), min_size=1, max_size=3)):
        place = draw(st.integers(0, len(words)))
        words[place : place + (extra is None)] = [] if extra is None else [extra]
    return words


@each_verb
@given(data=st.data())
def test_every_natural_spelling_is_hot_and_is_what_typer_would_run(verb, data):
    words = data.draw(natural_calls(verb))
    ours = hot_call(verb.path[0], words)
    assert ours
    assert_same(ours, typer_call(verb.path[0], words))


@each_verb
@settings(max_examples=150)
@given(data=st.data())
def test_any_other_call_is_left_to_typer_or_is_what_typer_would_run(verb, data):
    words = data.draw(odd_calls(verb))
    if ours := hot_call(verb.path[0], words):
        assert_same(ours, typer_call(verb.path[0], words))


def test_the_hooks_hidden_follow_up_is_hot():
    words = ["--host", "claude", "--follow-up", "-s", "a store"]
    assert_same(hot_call("heimdall-hook", words), typer_call("heimdall-hook", words))


@each_verb
def test_a_function_takes_what_its_signature_declares(verb):
    function, _, parameters = import_module(f"{package(verb.path[0])}.hot_spec").VERBS[verb.path[1:]]
    options = {name: default for name, *_, default in parameters}
    signature(load(function)).bind(**options)
    if inner := options.pop("verb", None):
        signature(load(inner)).bind((options.pop("db"), options.pop("as_json")), **options)


def lay_out_garbage(scratch):
    """Every kind, afresh."""
    for folder in ("home", "tmp", "repo"):
        shutil.rmtree(scratch / folder, ignore_errors=True)
        (scratch / folder).mkdir()
    own, repo = scratch / "home/.heimdall", repository(scratch / "repo")
    files = [old(scratch / "tmp/hmd-1"), old(scratch / "tmp/hmd-2")]
    files += [old(own / name) for name in ("vis-cache/a", "logs/a.log", "stop-hook/reminded-s0")]
    files += [old(own / "presence-keeper/a__b__s1.pid", "4000000\n"), *claude_versions(scratch / "home")]
    (leftover := repo / ".claude/worktrees" / LEFTOVER).mkdir(parents=True)
    return [*files, worktree(repo), age(leftover)]


@pytest.mark.isolated
def test_the_scene_has_every_kind_of_garbage(scratch):
    lay_out_garbage(scratch)
    found = {item["kind"] for item in gc("-n", "--repo", scratch / "repo")["items"]}
    assert found == {kind.name for kind in KINDS if kind.taken_as != AS_HOLD}  # Only a run makes a hold.


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("call", "removed"),
    [
        ("heimdall-gc", ALL_GARBAGE),
        ("heimdall-gc temp --quiet", SMALL_GARBAGE),
        ("heimdall-gc -qn worktrees", set()),
        ("heimdall-cleanup --auto", ALL_GARBAGE),
        ("heimdall-cleanup --auto --quick", SMALL_GARBAGE | {"a__b__s1.pid"}),
        ("heimdall-cleanup -n reap", set()),
    ],
)
def test_a_whole_run_is_the_same_both_ways(call, removed, scratch, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):  # A receipt names the commit.
        monkeypatch.setenv(name, "2020-01-01T00:00:00Z")

    def outcome(route):
        paths = lay_out_garbage(scratch)
        done = route(*call.split(), "--repo", scratch / "repo", env={"HMD_GC_WORKTREE_MIN_AGE_MIN": 0})
        return done.returncode, done.stdout, done.stderr, {path.name for path in paths if not path.exists()}

    ours = outcome(run)
    assert ours[-1] == removed, ours
    assert ours == outcome(run_through_typer)


@pytest.mark.isolated
@pytest.mark.parametrize("usual", SPELLINGS)
def test_no_spelling_imports_anything_heavy(usual):
    slow = [imported_modules(*call.split(), stdin="{}") & SLOW_MODULES for call in SPELLINGS[usual]]
    assert not slow[0] & HEAVY_MODULES and [more for more in slow if not more <= slow[0]] == []


@pytest.mark.isolated
@pytest.mark.parametrize("call", ["heimdall-cleanup --json", "heimdall-gc temp"])
def test_a_file_that_is_not_there_costs_no_slow_import(call):
    assert not imported_modules(*call.split()) & SLOW_MODULES


@pytest.mark.isolated
def test_the_way_to_the_hook_imports_nothing_slow():
    assert not imported_modules("heimdall-hook", "--host=claude", stdin="{}") & {*SLOW_MODULES, "collections"}
