"""fuzz.py FOLDER SECONDS [TARGET...]: the body of `test/fuzz/run`."""

import ast
import os
import sys
from pathlib import Path

import atheris

from support import CHECKOUT

# Many modules load lazily, so the hook that instruments them stays in place.
atheris.instrument_imports(include=["heimdall"]).__enter__()

from support.fuzz_targets import TARGETS  # noqa: E402

COMMON_WORDS = ("\ufeff", "\r\n", "\u2028", "\x85", "\xa0", "\u0130", "\xb2", "\u0663", "\\ud800", "1e999", "9" * 30)
LONGEST_WORD_BYTES = 40
# A short run would never reach long inputs if their length grew by degrees.
LIBFUZZER_OPTIONS = ("-max_len=512", "-len_control=0", "-timeout=10", "-print_final_stats=1")


def dictionary(sources):
    """The parser's own short strings: atheris does not see inside `in` or `startswith`."""
    paths = [Path(CHECKOUT, "heimdall", source) for source in sources]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    words = (string.encode("utf-8", "replace") for string in sorted({*strings, *COMMON_WORDS}))
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in words if 0 < len(word) <= LONGEST_WORD_BYTES)
    return "".join(f'"{word}"\n' for word in escaped)


def fuzz(name, folder, seconds):
    check, sample, sources = TARGETS[name]
    corpus = folder / name
    corpus.mkdir(exist_ok=True)
    (corpus / "sample").write_bytes(sample)
    (folder / f"{name}.dict").write_text(dictionary(sources))
    options = [f"-dict={corpus}.dict", f"-artifact_prefix={corpus}-", f"-max_total_time={seconds}"]
    atheris.Setup([name, str(corpus), *options, *LIBFUZZER_OPTIONS], check)
    atheris.Fuzz()


def survives(name, folder, seconds):
    """libFuzzer ends its process, so each target gets one."""
    log = folder / f"{name}.log"
    if not (pid := os.fork()):
        with log.open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        fuzz(name, folder, seconds)
    passed = os.waitpid(pid, 0)[1] == 0
    runs = log.read_text(errors="replace").rpartition("number_of_executed_units:")[2].split()[:1]
    print(f"{name}: ok, {runs[0]} inputs" if passed else f"{name}: FAILED, see {log}", flush=True)
    return passed


if __name__ == "__main__":
    folder, seconds, *names = sys.argv[1:]
    if unknown := set(names) - TARGETS.keys():
        sys.exit(f"no such target: {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    results = [survives(name, Path(folder), seconds) for name in names or TARGETS]
    sys.exit(not all(results))
