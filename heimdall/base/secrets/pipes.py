"""Secrets that are fed to a command that reads one: `echo X | docker login` and `sudo -S <<< X`."""

from __future__ import annotations

from heimdall.base.secrets import names, values
from heimdall.base.secrets.spans import closing_quote, occurrences, run_end, words_between
from heimdall.base.text import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_READER_WORDS = word_set("password passphrase pass passwd secret secrets token login key kinit cryptsetup unlock")
# Their arguments are patterns or files, whatever they are called.
_FILTERS = word_set("grep egrep rg sed awk jq yq tr cut tee cat wc sort head tail xargs echo printf claude llm")
_REACH = 300


def piped_spans(text: str, folded: str) -> Iterator[Span]:
    for program in ("echo ", "printf ", "yes "):
        for found in occurrences(folded, program):
            line = text[found : found + 4 * _REACH].replace("\\\n", "  ").partition("\n")[0]
            writer, pipe, reader = line.partition(" |") if " |" in line else line.partition("|")
            if pipe and program not in writer[1:] and not reader.startswith("|") and _reads_secret(reader[:_REACH]):
                yield from _printed(text, found + len(program), found + len(writer.rstrip()))
    yield from _here_documents(text)
    yield from _here_strings(text)


def _here_documents(text: str) -> Iterator[Span]:
    """Only one of a single word: a longer one is a file, which the other finders read."""
    for found in occurrences(text, "<<"):
        rest, *lines = text[found + 2 : found + _REACH].split("\n", 3)
        opening, _, reader = rest.partition("|")
        if len(lines) > 1 and lines[1].strip() == opening.strip("-'\" ") != "" and len(lines[0].split()) == 1:
            command = reader or text[max(found - _REACH, 0) : found].rpartition("\n")[2]
            if _reads_secret(command):
                start = found + len(rest) + 3
                yield from _literal(text, run_end(text, start, " \t"), start + len(lines[0].rstrip()))


def _here_strings(text: str) -> Iterator[Span]:
    for found in occurrences(text, "<<<"):
        command = text[max(found - _REACH, 0) : found].rpartition("\n")[2].rpartition("|")[2].rpartition("<<<")[2]
        start = run_end(text, found + 3, " ", 8)
        is_maven_result = text.startswith(("ERROR!", "FAILURE!"), start)
        if not is_maven_result and text[found + 3 : found + 4] != "<" and _reads_secret(command.rpartition("&&")[2]):
            word = text[start : start + 4 * _REACH].partition("\n")[0].partition(" ")[0].rstrip("`;")
            yield from _literal(text, start, start + len(word))


def _reads_secret(command: str) -> bool:
    for mark in ("|", "&&", ";", "`", ">"):
        command = command.partition(mark)[0]
    words = command.split()
    if words[:1] == ["sudo"]:
        if any(word.startswith("-") and word[1:2] != "-" and "S" in word for word in words[1:4]):
            return True
        words.pop(0)
    if not words or words[0] in _FILTERS:
        return False
    parts = names.split_name(" ".join(word for word in words if "." not in word).lower())
    is_env_secret = "env" in parts and any(names.secrecy(word) >= names.LIKELY for word in words)
    return (
        is_env_secret
        or words[0] == "ssh-add"
        or any(part in _READER_WORDS or part.endswith("passwd") for part in parts)
    )


def _printed(text: str, start: int, end: int) -> Iterator[Span]:
    """What `echo` or `printf` writes, less its options and format."""
    for position, word in words_between(text, start, end):
        if word not in ("-n", "-e", "-ne", "-en", "--", "\\") and not word.lstrip("\"'").startswith("%s"):
            yield from _literal(text, position, end - 2 * text.endswith(" \\", 0, end))
            return


def _literal(text: str, start: int, end: int) -> Iterator[Span]:
    if text.startswith(("'", '"'), start) and (close := closing_quote(text, text[start], start + 1, 4 * _REACH)) >= 0:
        start, end = start + 1, close
    value = text[start:end]
    password = value.rpartition(":")[2] or value  # chpasswd reads `user:password`.
    if value not in ("", "y", "n") and not values.is_placeholder(value) and not values.is_placeholder(password):
        yield start, end
