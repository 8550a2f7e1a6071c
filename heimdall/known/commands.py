"""What a command line runs: its program, and its interpreter's script."""

from __future__ import annotations

from heimdall.base.record import Record

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"})

_INTERPRETERS = {
    **dict.fromkeys(("python", "Python", "pythonw", "pypy"), "python3"),
    **dict.fromkeys(("node", "nodejs", "node-MainThread"), "node"),
    **{name: name for name in ("bun", "ruby", "java", "deno")},
}


class _Options(Record):
    """How an interpreter spells the options that come before its script."""

    valued_letters: str
    valued_words: tuple[str, ...]
    inline_letters: str
    inline_words: tuple[str, ...] = ()


_PYTHON_OPTIONS = _Options("WXQ", ("--check-hash-based-pycs",), "cm")
_SHELL_OPTIONS = _Options("oO", ("--rcfile", "--init-file"), "csn")
_NODE_VALUED = ("--require", "--import", "--loader", "--experimental-loader", "--conditions", "--title", "--env-file")
_NODE_OPTIONS = _Options("rC", _NODE_VALUED, "ep", ("--eval", "--print"))
_OPTIONS = {"python3": _PYTHON_OPTIONS, "sh": _SHELL_OPTIONS, **dict.fromkeys(("node", "bun", "deno"), _NODE_OPTIONS)}


class Command(Record):
    argv: tuple[str, ...]
    program: str = ""  # the file name in argv[0]
    interpreter: str | None = None  # "sh" for any shell
    script: str | None = None  # "-" for standard input; None for `-c` text and `-m`
    module: str | None = None
    arguments: tuple[str, ...] = ()  # those after the script or module, else after the program

    @property
    def runs(self) -> str:
        """The file name of the script, or of the program if there is none."""
        return self.script.rpartition("/")[2] if self.script else self.program


def interpreter_of(name: str) -> str | None:
    """`python3` for `python3.12`, `python3.13t` or `Python`; likewise the other interpreters."""
    stem = name.rstrip("0123456789.")
    if stem == name and name.startswith("python3."):
        stem = name.rstrip("dmt").rstrip("0123456789.")
    return _INTERPRETERS.get(stem)


def parse_command(argv: tuple[str, ...]) -> Command:
    if not argv:
        return Command(())
    argv = _without_title(argv)
    program = argv[0].rpartition("/")[2]
    interpreter = "sh" if program.removeprefix("-") in SHELLS else interpreter_of(program)
    if interpreter not in _OPTIONS:
        return Command._make((argv, program, interpreter, None, None, argv[1:]))
    return Command(argv, program, interpreter, *_find_script(argv[1:], _OPTIONS[interpreter]))


def _without_title(argv: tuple[str, ...]) -> tuple[str, ...]:
    """A process that retitles itself (`npm exec x`) has a whole command in argv[0]. A path with a space is no title."""
    first, space, _ = argv[0].partition(" ")
    if space and first.strip() and ("/" not in first or " --" in argv[0] or interpreter_of(first.rpartition("/")[2])):
        return (*argv[0].split(), *argv[1:])
    return argv


def _find_script(words: tuple[str, ...], options: _Options) -> tuple[str | None, str | None, tuple[str, ...]]:
    """The script, the module and the arguments that follow."""
    position = 0
    while position < len(words):
        word = words[position]
        position += 1
        if word == "--":
            return (words[position], None, words[position + 1 :]) if position < len(words) else (None, None, ())
        if word == "-" or not word.startswith(("-", "+") if options is _SHELL_OPTIONS else "-"):
            return word, None, words[position:]
        if word.startswith("--"):
            if word.partition("=")[0] in options.inline_words:
                break
            position += word in options.valued_words
            continue
        for index, letter in enumerate(word[1:], 2):
            if letter == "m" and letter in options.inline_letters:
                rest = (word[index:], *words[position:]) if word[index:] else words[position:]
                return None, rest[0] if rest else None, rest[1:]
            if letter in options.inline_letters:
                return None, None, ()
            if letter in options.valued_letters:
                position += index == len(word)
                break
    return None, None, ()
