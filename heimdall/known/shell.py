"""Splitting a shell command line into the simple commands that it would run. Nothing is expanded."""

from heimdall.base.record import Record

# Reading stops at either bound, and the commands found by then are the answer.
MOST_STEPS = 200_000
MOST_DEPTH = 32

_EXPANSION = "$"
_BLANKS = " \t\r"
_OPERATORS = ";&|()<>\n"
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", ">|", "<>", "<", ">")


def _marking(chars: str) -> bytes:
    marks = bytearray(256)
    for code in chars.encode():
        marks[code] = 1
    return bytes(marks)


class SimpleCommand(Record):
    words: list[str]  # without quotes and redirections
    start: int
    inputs: list[str]  # its here-documents and here-strings


class _TooComplex(Exception):
    pass


def simple_commands(text: str) -> list[SimpleCommand]:
    """Also those in substitutions, subshells and loops. Text that a shell would reject is read as far as it goes."""
    scanner = _Scanner(text)
    try:
        scanner.read_list(closer="")
    except _TooComplex:
        pass
    return [command for command in scanner.found if command.words]


_WORD_ENDS = _marking(_BLANKS + _OPERATORS + "'\"\\$`")
_QUOTE_ENDS = _marking('"\\$`')


class _Scanner:
    def __init__(self, text: str) -> None:
        self.found: list[SimpleCommand] = []
        self._text = text
        self._position = self._steps = self._depth = 0
        self._awaited_documents: list[tuple[str, list[str]]] = []
        # A byte for each character, so that `find` can jump to the next one that matters.
        narrow = text.encode("ascii", "replace")
        self._word_ends, self._quote_ends = narrow.translate(_WORD_ENDS), narrow.translate(_QUOTE_ENDS)

    def read_list(self, closer: str) -> None:
        self._depth += 1
        command: SimpleCommand | None = None
        while char := self._peek():
            if self._take(" ", "\t", "\r", "\\\n"):
                continue
            if closer and self._take(closer):
                break
            if char == "#":
                self._position = self._index("\n")
            elif self._take("(("):
                self._skip_past("))")
            elif self._take("<(", ">("):
                self.read_list(")")
            elif char in "<>" or char not in _OPERATORS or self._text.startswith("&>", self._position):
                if command is None:
                    self.found.append(command := SimpleCommand._make(([], self._position, [])))
                self._read_part(command, closer)
            else:
                self._read_operator(command)
                command = None
        self._depth -= 1

    def _read_operator(self, command: SimpleCommand | None) -> None:
        if self._take("()", ")"):
            if command:
                command.words.clear()  # They named a function, or were a pattern of `case`.
        elif self._take("("):
            self.read_list(")")
        elif self._take("\n"):
            self._read_documents()
        else:
            self._position += 1

    def _read_part(self, command: SimpleCommand, closer: str) -> None:
        redirection = self._take(*_REDIRECTIONS)
        while redirection and self._peek() and self._take(*_BLANKS):
            pass
        word = self._read_word(closer)
        if redirection == "<<<":
            command.inputs.append(word)
        elif redirection.startswith("<<"):
            self._awaited_documents.append((word, command.inputs))
        elif not redirection and not (word.isdigit() and self._peek() in ("<", ">")):
            command.words.append(word)

    def _read_documents(self) -> None:
        for delimiter, inputs in self._awaited_documents:
            start = self._position
            end = len(self._text)
            while self._peek():
                self._position = self._index(delimiter or "\n")
                line_start = self._text.rfind("\n", 0, self._position) + 1
                self._skip_past("\n")
                if self._text[line_start : self._position].strip("\t\r\n") == delimiter:
                    end = line_start
                    break
            inputs.append(self._text[start:end])
        self._awaited_documents.clear()

    def _read_word(self, closer: str) -> str:
        pieces = [self._read_plain(self._word_ends)]
        while char := self._peek():
            if char == "(" and pieces[-1].endswith("="):
                self._skip_past(")")  # An array's values.
            elif char in _BLANKS or char in _OPERATORS or char == closer:
                break
            elif self._take("'"):
                pieces.append(self._skip_past("'"))
            elif self._take("$'"):
                pieces.append(self._read_escaped_quote())
            elif self._take('"'):
                pieces.append(self._read_double_quote())
            else:
                pieces.append(self._read_special())
            pieces.append(self._read_plain(self._word_ends))
        return "".join(pieces)

    def _read_double_quote(self) -> str:
        pieces = [self._read_plain(self._quote_ends)]
        while self._peek() and not self._take('"'):
            pieces += self._read_special(), self._read_plain(self._quote_ends)
        return "".join(pieces)

    def _read_escaped_quote(self) -> str:
        text = self._skip_past("'")
        while (len(text) - len(text.rstrip("\\"))) % 2 and self._peek():
            text = self._skip_past("'")
        return text

    def _read_special(self) -> str:
        """What follows a backslash, a dollar sign or a backquote."""
        if self._take("\\"):
            self._position += 1
            return self._text[self._position - 1 : self._position].strip("\n")
        opener = self._take("$((", "$(", "${", "$", "`")
        if opener in ("$(", "`"):
            self.read_list(")" if opener == "$(" else "`")
        elif opener != "$":
            self._skip_past("}" if opener == "${" else "))")
        return _EXPANSION

    def _read_plain(self, ends: bytes) -> str:
        start, end = self._position, ends.find(1, self._position)
        self._position = end if end >= 0 else len(self._text)
        return self._text[start : self._position]

    def _peek(self) -> str:
        self._steps += 1
        if self._steps > MOST_STEPS or self._depth > MOST_DEPTH:
            raise _TooComplex
        return self._text[self._position : self._position + 1]

    def _take(self, *tokens: str) -> str:
        """Move past the first of the tokens that stands here, and return it."""
        if self._text.startswith(tokens, self._position):
            for token in tokens:
                if self._text.startswith(token, self._position):
                    self._position += len(token)
                    return token
        return ""

    def _index(self, token: str) -> int:
        found = self._text.find(token, self._position)
        return found if found >= 0 else len(self._text)

    def _skip_past(self, token: str) -> str:
        """Return the text before the token."""
        start, end = self._position, self._index(token)
        self._position = end + len(token)
        return self._text[start:end]
