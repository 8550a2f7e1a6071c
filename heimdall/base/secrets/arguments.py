"""Secrets that show by their place in a command: `--token X`, `mysql -pX`, `curl -u user:X`."""

from __future__ import annotations

from heimdall.base.secrets import names, values
from heimdall.base.secrets.assignments import assigned_spans
from heimdall.base.secrets.programs import placed_secrets
from heimdall.base.secrets.spans import COMMAND_HINTS, MASK, fold, mask_spans
from heimdall.base.text import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from heimdall.base.secrets.spans import Span

_SHELL_COMMAND_OPTIONS = ("-c", "-lc", "-ec", "-ic", "-xc")
_ABOUT_OPTIONS = word_set("option options flags argument parameter switch instead password value which takes together")
_COMMAND_ENDS = ("|", "||", "&&", ";", "&")


def mask_arguments(argv: Sequence[str]) -> list[str]:
    masked = list(argv)
    for index, span in _secret_arguments(argv, in_command=True):
        masked[index] = mask_spans(argv[index], [span])
    return [_mask_inside(argument) for argument in masked]


def _mask_inside(argument: str) -> str:
    """An argument may be an assignment, a header, or a whole command: a retitled process, or that of `sh -c`."""
    spans = list(assigned_spans(argument, fold(argument), in_command=True))
    if " " in argument:
        spans += _line_spans(argument, in_command=True)
    return mask_spans(argument, spans)


def quoted_command_spans(text: str, folded: str) -> Iterator[Span]:
    """The passwords of known programs in prose or a script."""
    start = 0
    for line in text.replace("\\\n", "  ").replace("`", "\n").split("\n"):
        folded_line = folded[start : start + len(line)]
        if any(hint in folded_line for hint in COMMAND_HINTS) or (" -" in line and "pass" in folded_line):
            yield from ((start + first, start + last) for first, last in _line_spans(line, in_command=False))
        start += len(line) + 1


def _line_spans(line: str, in_command: bool) -> Iterator[Span]:
    spans = list(_word_spans(line))
    words = [line[start:end] for start, end in spans]
    for index, (offset, stop) in _secret_arguments(words, in_command):
        start, end = spans[index][0], spans[index][0] + stop
        secret = words[index][offset:stop]
        if " " in secret or not in_command or not secret.endswith(";"):
            yield start + offset + (secret[0] in "'\""), end - (len(secret) > 2 and secret[-1] in "'\"")
        else:
            yield start + offset, end - 1


def _word_spans(line: str) -> Iterator[Span]:
    """Words end at a space, except inside the quotes of an option's value."""
    position = 0
    after_option = False
    line = line.replace("\t", " ").replace("\n", " ").replace("\r", " ") + " "
    while position < len(line):
        end = line.index(" ", position)
        word = line[position:end]
        if after_option or word.startswith("-"):
            quote = next((quote for quote in "'\"" if word.count(quote) == 1 and word[-1] != quote), "")
            if quote and (close := line.find(quote, end, end + 128)) >= 0:
                end = line.index(" ", close)
        if word:
            yield position, end
            after_option = word.startswith("-") and word not in _SHELL_COMMAND_OPTIONS
        position = end + 1


def _secret_arguments(words: Sequence[str], in_command: bool) -> Iterator[tuple[int, Span]]:
    """The index of each word that holds a secret, and where in the word that is."""
    first = 0
    for last in [*(index for index, word in enumerate(words) if word in _COMMAND_ENDS), len(words)]:
        command = words[first:last]
        found = dict(placed_secrets(command))
        has_options = sum(word.startswith("-") for word in command) > 1
        for index, word in enumerate(command):
            previous = command[index - 1] if index else ""
            is_named = in_command or (has_options and _is_password_option(previous, word))
            if index not in found and is_named and (offset := _named_secret(previous, word)) is not None:
                found[index] = offset, len(word)
        for index, (start, end) in found.items():
            if not values.is_placeholder(command[index][start:end].strip("'\"") or MASK):
                yield first + index, (start, end)
        first = last + 1


def _is_password_option(previous: str, word: str) -> bool:
    """In text, the word after `--password` may be the rest of a sentence, or the `PASSWORD` of a usage line."""
    is_option = previous.startswith("-") and names.is_password(previous) and names.secrecy(previous) == names.SECRET
    return is_option and word.isalpha() and word.islower() and len(word) > 4 and word not in _ABOUT_OPTIONS


def _named_secret(previous: str, word: str) -> int | None:
    """`--token X`, `--api-key=X` and `TOKEN=X`. The value is the whole word, spaces included."""
    if previous in _SHELL_COMMAND_OPTIONS and " " in word:
        return None
    name, equals, value = word.partition("=")
    if equals and name.replace("-", "_").replace(".", "_").isidentifier() and _takes_secret(name, value):
        return len(name) + 1
    is_option = previous.startswith("-") and previous.replace("-", "_").isidentifier()
    previous = previous.rpartition("/:")[2]  # npm puts the registry before a setting's name.
    names_setting = is_option or ("_" in previous and previous.isidentifier())  # `aws configure set NAME X`
    return 0 if names_setting and not word.startswith("-") and _takes_secret(previous, word) else None


def _takes_secret(name: str, value: str) -> bool:
    secrecy = names.secrecy(name)
    if secrecy == names.POSSIBLE:
        return values.looks_made_up(value, 12) and "/" not in value and "." not in value
    return secrecy != names.HARMLESS
