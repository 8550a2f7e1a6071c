"""The line of a command's output that says why it failed, and whether two such lines say the same."""

import re
from functools import lru_cache

from heimdall.base.record import Record
from heimdall.base.secrets import mask_made_up, mask_secrets
from heimdall.base.text import printable, shorten

_READ_CHARS = 12_000
_LINE_CHARS = 300
# Less than this, such as a bare `ENOENT`, fits too many errors.
_TELLING_CHARS = 8
_LEAST_WORDS_FOR_A_NAME = 7

_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_ASSERTION = re.compile(
    r"AssertionError|AssertionFailed|^E +(assert |Failed: )|[Aa]ssertion\b.{0,80}failed|expect\(received\)|"
    r"^[ \t]*(--- FAIL|not ok \d|[Ee]xpected:)|^FAIL: test",
    re.MULTILINE,
)
_EXCEPTION = re.compile(r"(E\s+|Caused by: |Uncaught )?[\w.$:]{0,80}(Error|Exception|Exist|NotFound)( ?\[\w+\])?: ")
_LABEL = re.compile(
    r"\b(error|fatal|panic|ERR!)(\[\w+\])?(:| code | TS\d| ERR_)|^(npm |yarn )?err(or|!) |\bERR_|^E: ", re.I
)
_TROUBLE = re.compile(
    r"\b(error|cannot|can't|could ?n[o']t|unable|not (found|set|defined|running|installed|permitted)|no (such|rule|"
    r"module)|denied|refused|rejected|missing|invalid|unknown|unrecognized|undefined|already|"
    r"required|requires|must|failed)\b",
    re.I,
)
_ASIDE = re.compile(
    r"(npm |\[)?(warn(ing)?|hint|note|notice|info|debug|usage)\b|at |File \"|raise |throw |\d+ +\||\S+ \*\*\* \[", re.I
)
# These only report that something before them went wrong.
_SUMMARY = re.compile(
    r"failed to push some refs|(returned|exited with|exit (status|code):?) (non-zero |code |status )*\d|"
    r"generation-failed|exited-with-error|could not (compile|build wheels)|failed (building|to build)|aborting due to|"
    r"did not run successfully|encountered error while|\d+ errors? generated|originates from a subprocess",
    re.I,
)
_SETUP = re.compile(
    r"no (such|module|rule|matching|space)|not (found|set|installed|running|permitted|allowed|a git|currently)|"
    r"n[o']t (find|open|connect|resolve|load|import|read|create)|unable to|denied|refused|version|requires|\.lock|"
    r"locked|in use|environment|memory|ownership|identity|unknown option|credential|"
    r"(?-i:\bE(?!RROR)[A-Z]{5,}\b)",
    re.I,
)
_IN_THE_CODE = re.compile(r"(Type|Name|Attribute|Syntax|Reference)Error|find (name|value|symbol|function|type)\b")
_PASSING = re.compile(r"EAI_AGAIN|ECONNRESET|ETIMEDOUT|timed? ?out|temporar|try again|resolve host|\b50[234]\b", re.I)
_SERVICE_PORT = re.compile(r"(?:[\w\]]:|port )(\d{2,4}|27017)\b(?![:.]\d)")
_PLACE = re.compile(
    r"^(E\s+|#\d+ [\d.]+ )|^(\S{1,200}?(:\d+)+:? |\S{1,200}?\(\d+,\d+\):? |\S{1,200}: (line )?\d+: |\S*sh: )"
)
_IS_ABOUT_A_FILE = re.compile(r"no such|not found|n[o']t (find|open|resolve|exist)|no required|no module|missing", re.I)
_PATH = re.compile(r"(?<![^\s'\"`(\[=])[^\s'\"`()\[\]=]*[/\\][^\s'\"`()\[\]]*")
_WORD = re.compile(r"\w+")
_NAME_WITH_DIGITS = re.compile(r"[^\W\d]+\d{1,4}(_?[^\W\d]{2,})?")
_TEMPORARY = re.compile(r"tmp\w{4,}|[0-9a-f]{7,}|v\d+|\w*(?<=python)\d+")
_QUOTED = re.compile(r"['\"`‘]([^'\"`’]{1,80})['\"`’]")  # noqa: RUF001
# What any failure prints, and the names in a time.
_GENERIC = frozenset(
    "a above an and at be build can code command complete e elifecycle err errno error errors exit exited failed "  # noqa: SIM905
    "failure fatal for found in is lifecycle log make non npm of pnpm process recursive returned run script see "
    "status subprocess task test tests the this to with yarn zero traceback most recent call last passed exception "
    "redacted mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec am pm utc gmt".split()
)


class Cause(Record):
    text: str  # masked, and fit to print
    is_assertion: bool  # a test ran, and found the code wrong


def cause_in(output: str) -> Cause | None:
    if len(output) > 2 * _READ_CHARS:
        # Whole lines only, so that no half of a secret goes unrecognised.
        output = output[:_READ_CHARS].rpartition("\n")[0] + "\n" + output[-_READ_CHARS:].partition("\n")[2]
    output = mask_secrets(_COLOURS.sub("", output))
    lines = [shorten(printable(" ".join(line.split())), _LINE_CHARS) for line in output.splitlines()]
    lines = [line for line in dict.fromkeys(lines) if line and not _ASIDE.match(line) and not _SUMMARY.search(line)]
    exceptions = [line for line in lines if _EXCEPTION.match(line)]
    # Python and Java end with the exception that counts, and most other tools begin with theirs.
    if "Traceback (most" in output or "Caused by: " in output:
        exceptions.reverse()
    for found in (exceptions, filter(_LABEL.search, lines), filter(_TROUBLE.search, lines), lines[-1:]):
        if text := _telling([line for line in found if _telling_words(line)][:2]):
            return Cause(mask_made_up(text), bool(_ASSERTION.search(output)))
    return None


def is_same_cause(one: str, other: str) -> bool:
    """Paths, numbers and times may differ. So may one bare name in a long sentence, such as that of a branch."""
    ours, theirs = _telling_words(one), _telling_words(other)
    if ours == theirs:
        return bool(ours)
    start = next((place for place, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
    end = next((place for place, (a, b) in enumerate(zip(ours[::-1], theirs[::-1], strict=False)) if a != b), 0)
    is_framed = start >= 2 and end >= 2 and start + end >= _LEAST_WORDS_FOR_A_NAME - 1
    is_one_name = max(len(_spaced(one) - _spaced(other)), len(_spaced(other) - _spaced(one))) <= 1
    return is_framed and is_one_name and _QUOTED.findall(one) == _QUOTED.findall(other) and not _is_about_a_file(one)


def is_about_the_setup(cause: str) -> bool:
    """Whether it blames what is round the code: a package, a file, a service, a version, a right."""
    return bool(_SETUP.search(cause)) and not _IN_THE_CODE.search(cause)


def is_passing(cause: str) -> bool:
    """Whether it may well go away by itself."""
    return bool(_PASSING.search(cause))


def surest_word(cause: str) -> str:
    """Any line that says the same holds it, in some letter case."""
    words = _telling_words(cause)
    return max(words[:2], key=len, default="")


def _telling(lines: list[str]) -> str:
    is_enough = lines and len("".join(_telling_words(lines[0]))) >= _TELLING_CHARS
    text = lines[0] if is_enough else " ".join(lines)
    return text if len("".join(_telling_words(text))) >= _TELLING_CHARS // 2 else ""


def _spaced(line: str) -> set[tuple[str, ...]]:
    return set(map(_telling_words, line.split()))


def _is_about_a_file(line: str) -> bool:
    return bool(_IS_ABOUT_A_FILE.search(line))


@lru_cache(maxsize=1024)
def _telling_words(line: str) -> tuple[str, ...]:
    """Where something is missing, its name is the error, so the last part of a path stays."""
    keeps_name = _is_about_a_file(line)

    def in_place_of(path: re.Match[str]) -> str:
        is_subject = keeps_name and not (path.start() == 0 and "no module" in line.lower())
        return re.split(r"[/\\]", path[0].rstrip("/\\:"))[-1] if is_subject else ""

    words = _WORD.findall(_PATH.sub(in_place_of, _PLACE.sub("", line)).lower())
    # The port that refuses says which service is down.
    ports = _SERVICE_PORT.findall(line)[-1:] if "refused" in line.lower() else []
    return (*(word for word in words if word not in _GENERIC and not _varies(word)), *ports)


def _varies(word: str) -> bool:
    has_digits = any(map(str.isdigit, word))
    return bool(_TEMPORARY.fullmatch(word) and (has_digits or word.startswith("tmp"))) or (
        has_digits and not _NAME_WITH_DIGITS.fullmatch(word)
    )
