"""Secrets that show by their place in a command: `--token X`, `mysql -pX`, `curl -u user:X`."""

from __future__ import annotations

from heimdall.base.secrets import names
from heimdall.base.secrets.assignments import assigned_spans
from heimdall.base.secrets.spans import MASK, PROGRAM_HINTS, fold, mask_spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from heimdall.base.secrets.spans import Span

# A program, or the verb of `docker login` and its kin, and the options that take its password.
_PASSWORD_OPTIONS = {
    "curl": ("-u", "-U", "--user", "--proxy-user", "--oauth2-bearer", "-b", "--cookie"),
    "login": ("-p",),
    "sshpass": ("-p",),
    "redis-cli": ("-a",),
    **dict.fromkeys(("sqlcmd", "zip", "unzip"), ("-P",)),
    **dict.fromkeys(("mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport"), ("-p",)),
    **dict.fromkeys(("ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami"), ("-w",)),
}
# These read only `-pSECRET`: the word after a lone `-p` is the database.
_MYSQL_CLIENTS = ("mysql", "mariadb")
_SHELL_COMMAND_OPTIONS = ("-c", "-lc", "-ec", "-ic", "-xc")
_COMMAND_ENDS = ("|", "||", "&&", ";", "&")


def mask_arguments(argv: Sequence[str]) -> list[str]:
    masked = list(argv)
    for index, offset in _secret_arguments(argv, in_command=True):
        masked[index] = argv[index][:offset] + MASK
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
        if " -" in line and any(hint in folded[start : start + len(line)] for hint in PROGRAM_HINTS):
            yield from ((start + first, start + last) for first, last in _line_spans(line, in_command=False))
        start += len(line) + 1


def _line_spans(line: str, in_command: bool) -> Iterator[Span]:
    spans = list(_word_spans(line))
    words = [line[start:end] for start, end in spans]
    for index, offset in _secret_arguments(words, in_command):
        start, end = spans[index]
        secret = words[index][offset:]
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


def _secret_arguments(words: Sequence[str], in_command: bool) -> Iterator[tuple[int, int]]:
    """The index of each word that ends in a secret, and where in the word that starts."""
    program = previous = ""
    for index, word in enumerate(words):
        offset = _program_secret(program, previous, word)
        if offset is None and in_command:
            offset = _named_secret(previous, word)
        if offset is not None:
            if not names.is_placeholder(word[offset:].strip("'\"") or MASK):
                yield index, offset
            program = "" if program == "sshpass" else program  # The next `-p` is the port of ssh.
        elif word in _COMMAND_ENDS:
            program = ""
        elif not program:
            program = _known_program(previous, word)
        previous = word


def _known_program(previous: str, word: str) -> str:
    name = word.rpartition("/")[2].lstrip("'\"$(").removesuffix(".exe")
    if name == "login" and (not previous or "/" in word):  # The system's own takes no password.
        return ""
    return name if previous != "find" and (name in _PASSWORD_OPTIONS or name.startswith(_MYSQL_CLIENTS)) else ""


def _program_secret(program: str, previous: str, word: str) -> int | None:
    if program.startswith(_MYSQL_CLIENTS):
        return 2 if word.startswith("-p") and not word[2:].replace(":", "0", 1).isdigit() else None
    for option in _PASSWORD_OPTIONS.get(program, ()):
        is_short = len(option) == 2
        if previous == option or (program == "curl" and is_short and _is_bundle(previous, option)):
            offset = 0
        elif word != option and word.startswith(option if is_short else option + "="):
            offset = len(option) + (not is_short)
        else:
            continue
        if word.startswith("-", offset) or (option in ("-b", "--cookie") and "=" not in word[offset:]):
            return None
        return (word.find(":", offset) + 1 or None) if option.lower().endswith(("-u", "user")) else offset
    return None


def _is_bundle(word: str, option: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and word.endswith(option[1])


def _named_secret(previous: str, word: str) -> int | None:
    """`--token X`, `--api-key=X` and `TOKEN=X`. The value is the whole word, spaces included."""
    if previous in _SHELL_COMMAND_OPTIONS and " " in word:
        return None
    name, equals, value = word.partition("=")
    if equals and name.replace("-", "_").replace(".", "_").isidentifier() and _takes_secret(name, value):
        return len(name) + 1
    is_option = previous.startswith("-") and previous.replace("-", "_").isidentifier()
    names_setting = is_option or ("_" in previous and previous.isidentifier())  # `aws configure set NAME X`
    return 0 if names_setting and not word.startswith("-") and _takes_secret(previous, word) else None


def _takes_secret(name: str, value: str) -> bool:
    secrecy = names.secrecy(name)
    if secrecy == names.POSSIBLE:
        return names.looks_made_up(value, 12) and "/" not in value and "." not in value
    return secrecy != names.HARMLESS
