"""How to make a build or test tool use less memory."""

from collections.abc import Iterable

_FEWER = {
    "`--maxWorkers=2`": ("jest", "jest-worker", "vitest", "tinypool"),
    "`-n 2`, or no `-n`": ("pytest", "py.test"),
    "`-j 2`": ("cargo", "rustc", "make", "gmake", "ninja", "cmake", "scons"),
    "`--jobs=2`": ("bazel", "bazelisk"),
    "`-p 2`": ("go",),
    "`--workers=2`": ("playwright", "@playwright/test"),
    "`--max-workers=2`": ("gradle", "gradlew"),
    "`-T 1`": ("mvn", "mvnw"),
    "`--concurrency=2`": ("turbo", "lerna"),
    "`--parallel=2`": ("nx",),
}
_HEAP_BOUND = ("tsc", "typescript", "vue-tsc", "webpack", "eslint", "next")
_IN_GENERAL = (
    "run fewer workers (`--maxWorkers=2` for jest and vitest, `-j 2` for make and cargo, `-n 2` for pytest), "
    "or a part of the work at a time"
)


def how_to_run_smaller(programs: Iterable[str]) -> str:
    """A clause, for the first of these programs that is known."""
    for program in programs:
        if option := next((option for option, tools in _FEWER.items() if program in tools), None):
            return f"run fewer workers: {option}, or a part of the work at a time"
        if program in _HEAP_BOUND:
            return "cap Node's heap with `NODE_OPTIONS=--max-old-space-size=MB`, or take one project at a time"
    return _IN_GENERAL
