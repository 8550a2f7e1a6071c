"""What a shell line is for: looking, editing, checking or other work. And whether one line tries another again."""

from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.gate.heavy import VERBOSE_BY_V
from heimdall.gate.workload import Part, parts_of
from heimdall.known.commands import parse_command
from heimdall.known.shell import simple_commands

_LOOKERS = word_set(
    ": [ [[ ag awk basename bat cat cmp column cut date df diff dirname done du echo egrep esac false fd fgrep fi file "
    "find for free grep head hostname id jq less ls lsof man more netstat nl od pgrep printenv printf ps pwd readlink "
    "realpath rg sed sleep sort ss stat strings tail tee test tr tree true type uname uniq wc whereis which whoami xxd"
)
_LOOKING_VERBS = word_set(
    "audit blame describe diff doctor explain freeze get grep help history images info inspect list log logs ls "
    "ls-files outdated ps reflog rev-parse search show status tree version view why"
)
_LOOKING_OPTIONS = word_set("--help --version --dry-run --list --collect-only")
# With nothing after them these only list.
_LISTING_VERBS = word_set("branch config env remote run tag")
_EDITORS = word_set("apply_patch black ed gofmt isort patch prettier")
_EDITING_WORDS = word_set("--fix --write --in-place fmt format")
_GIT_EDITS = word_set("apply restore revert")
_CHECKS = ("test", "tests", "spec", "lint", "check", "jest", "mocha", "mypy", "pyright", "tsc", "ruff", "clippy", "tox")
_SETUP_VERBS = word_set(
    "add bootstrap clean codegen config create download export fetch generate init install link login migrate "
    "rebuild restart seed setup source start submodule sync tidy up update upgrade venv"
)
_SAME_VERB = {"ci": "install", "i": "install"}
_NARROWING = ("ignore", "skip", "exclude", "deselect", "notests")
_LASTING = word_set("commit delete deploy destroy drop kill pkill prune publish push release rm rmdir scp")
# With these git loses work or passes over the project's checks.
_GIT_OVERRIDES = word_set("--force -f --force-with-lease --hard --no-verify -D -fd -fdx")
# They change nothing about how a command fares.
_IDLE_STARTS = ("time", "timeout", "nice", "RUST_BACKTRACE=", "FORCE_COLOR=", "NO_COLOR=", "PYTHONUNBUFFERED=")
_VOLUME_OPTIONS = word_set("-q -v -vv --quiet --verbose")
_MOVES = word_set(". cd export popd pushd set source unset")


class Work(Record):
    """One command without its way of being started: `pip` and `install` for `.venv/bin/python -m pip install`."""

    names: tuple[str, ...]  # the tool, then its operands
    values: tuple[str, ...]  # words after an option, which may be either its value or an operand


class Line(Record):
    work: list[Work]
    probes: tuple[tuple[str, ...], ...]  # what it asks of a tool without changing anything, as `docker ps` does
    form: tuple[tuple[str, ...], ...]  # its commands, without those that only look or trim the output
    starts: tuple[tuple[str, ...], ...]  # of each, the variables, wrappers and path before the tool's arguments
    edits: bool
    checks: bool
    narrows: bool  # it leaves some of a check out
    sets_up: bool
    lasts: bool  # it publishes, deletes or ends something
    overrides: bool


def read_line(line: str) -> Line:
    found = [(command.words, parts_of(command.words, command.inputs)) for command in simple_commands(line)]
    every = [part for _, its_parts in found for part in its_parts]
    doing = [(words, parts) for words, parts in found if not parts or not all(map(_only_looks, parts))]
    parts = [part for part in every if not _only_looks(part)]
    work = [_work(part) for part in parts if part.program not in _MOVES and not _edits(part)]
    leads = {word for part in parts for word in _leading_words(_work(part))}
    options = [word.lower() for part in parts for word in part.arguments if word.startswith("-")]
    stages = any(one.names[:2] == ("git", "add") for one in work)
    return Line(
        work,
        tuple((part.program, *part.arguments) for part in every if part.program not in _LOOKERS and _only_looks(part)),
        tuple(tuple(word for word in words if word not in _VOLUME_OPTIONS) for words, _ in doing),
        tuple(_start(words, parts) for words, parts in doing if not (parts and parts[0].program == "cd")),
        edits=any(map(_edits, parts)) or (not work and _redirects(line)),
        checks=bool(work) and all(any(word.endswith(_CHECKS) for word in _leading_words(one)) for one in work),
        narrows=any(word in option for option in options for word in _NARROWING),
        sets_up=not _SETUP_VERBS.isdisjoint(leads) and not stages,
        lasts=stages or not _LASTING.isdisjoint(leads),
        overrides=any(part.program == "git" and not _GIT_OVERRIDES.isdisjoint(part.arguments) for part in parts),
    )


def tries_again(failed: Line, later: Line) -> bool:
    """Whether the later line does all of the failed one's work, maybe in another way."""
    if not failed.work:
        return bool(failed.probes) and failed.probes[0] in later.probes
    is_check = failed.checks and not failed.sets_up
    if is_check and later.narrows and not failed.narrows:
        return False
    return all(any(_is_same_work(work, other, is_check) for other in later.work) for work in failed.work)


def _leading_words(work: Work) -> list[str]:
    return " ".join(work.names[:3]).translate(str.maketrans("_:.-", "    ")).split()


def _is_same_work(work: Work, later: Work, may_be_narrowed: bool) -> bool:
    """A check that is run on less has not got past anything."""
    known, tool = (*later.names, *later.values), later.names[0]
    # These take a script's name, or another tool's operands, without running anything.
    if tool != work.names[0] and (Part(tool, ()).is_plumbing or tool in ("chmod", "ln") or _only_checks(work, tool)):
        return False
    if all(name in known for name in work.names):
        added = later.names[later.names.index(work.names[0]) :] if work.names[0] in later.names else later.names
        return not may_be_narrowed or {*added, *later.values[:1]} <= {*work.names, *work.values} or _is_set(later)
    return work.names[1:] == later.names[1:] and len(work.names) > 1


def _only_checks(work: Work, tool: str) -> bool:
    return "." in work.names[0] and tool.endswith(_CHECKS)


def _is_set(work: Work) -> bool:
    """Whether what follows its options are settings, such as a number, and not a choice of tests."""
    return len(work.names) <= 2 and bool(work.values) and not any(map(str.isidentifier, work.values))


def _work(part: Part) -> Work:
    command = parse_command((part.program, *part.arguments))
    arguments = part.arguments
    tool = part.tool or part.program
    if command.interpreter and tool != part.program:
        arguments = command.arguments
    if "." in (command.module or ""):
        tool = f"{tool.rpartition('.')[2]}.py"
    names = tool.rstrip("0123456789.").split("-") if tool.startswith(("docker-", "pip")) else [tool]
    values: list[str] = []
    for before, word in zip(("", *arguments), arguments, strict=False):
        if not word.startswith("-"):
            is_value = before.startswith("-") and "=" not in before and before not in _VOLUME_OPTIONS
            (values if is_value else names).append(word.rstrip("/").rpartition("/")[2])
    # `npm run test` is `npm test`, and `pnpm build` is `npm run build`.
    names[1:2] = [_SAME_VERB.get(verb, verb) for verb in names[1:2] if verb != "run"]
    return Work(tuple(names), tuple(values))


def _start(words: Sequence[str], parts: list[Part]) -> tuple[str, ...]:
    start = words[: len(words) - len(parts[0].arguments)] if len(parts) == 1 else words
    return tuple(word for word in start if not word.startswith(_IDLE_STARTS) and not word[:1].isdigit())


def _only_looks(part: Part) -> bool:
    if _edits(part) or "-delete" in part.arguments:
        return False
    command = parse_command((part.program, *part.arguments))
    if (
        part.program in _LOOKERS
        or not _LOOKING_OPTIONS.isdisjoint(part.arguments)
        or ("-V" in part.arguments and part.program not in VERBOSE_BY_V)
        or part.arguments in (["-v"], ["-h"])
    ):
        return True
    if command.interpreter and not part.tool:
        return True  # Code given in the line is an experiment.
    names = _work(part).names
    verbs = names[1:3] if names[1:2] in (("compose",), ("pip",), ("pr",), ("stash",)) else names[1:2]
    bare = [word for word in part.arguments if not word.startswith("-")]
    is_listing = (
        len(bare) == 1
        and bare[0] in _LISTING_VERBS
        and not command.interpreter
        and part.program not in ("cargo", "make")
    )
    return is_listing or (not _LOOKING_VERBS.isdisjoint(verbs) and names[:2] != ("go", "get"))


def _edits(part: Part) -> bool:
    program, arguments = part.program, part.arguments
    if program in ("sed", "perl"):
        return any(word.startswith(("-i", "-pi", "--in-place")) for word in arguments)
    if program == "git":
        return not _GIT_EDITS.isdisjoint(arguments[:1])
    is_script = bool(part.inputs) and parse_command((program, *arguments)).interpreter is not None
    is_only_checking = any(word.startswith("--check") for word in arguments)
    return is_script or (not is_only_checking and (program in _EDITORS or not _EDITING_WORDS.isdisjoint(arguments)))


def _redirects(line: str) -> bool:
    targets = (piece.lstrip("> ") for piece in line.split(">")[1:])
    return "| tee " in line or any(target and not target.startswith(("&", "/dev/", "/tmp/")) for target in targets)
