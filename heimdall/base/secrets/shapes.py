"""Secrets that show by their shape: vendors' tokens, passwords in URLs, private keys and `<private>` spans."""

from __future__ import annotations

from heimdall.base.secrets.spans import ALPHANUMERIC, LETTERS, run_end, run_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_URL_SAFE = ALPHANUMERIC + "_-"
_DOTTED = _URL_SAFE + "."
_BASE64 = ALPHANUMERIC + "+/="
_UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_SEPARATORS_TO_SPACES = str.maketrans(",;:.?()\"'`", " " * 10)
_AUTHORITY = _DOTTED + "~%!$&'()*+,;=:@^#?[]{}|"

# Prefixes, the characters that follow one, and how many of them at least.
_TOKEN_SHAPES = (
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", ALPHANUMERIC + "_", 16),
    ("sk- glpat- gldt- glrt- glptt- pypi-AgE dckr_pat_ tskey- pplx- xai- GOCSPX- sq0atp- sq0csp-", _URL_SAFE, 16),
    ("xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", _URL_SAFE, 11),
    ("sk_live_ sk_test_ rk_live_ rk_test_ whsec_ shpat_ shpss_ shpca_ lin_api_ dop_v1_ doo_v1_", ALPHANUMERIC, 12),
    ("hf_ npm_ gsk_ r8_ ntn_ sbp_ dapi rubygems_", ALPHANUMERIC, 30),
    ("AKIA ASIA", _UPPER, 16),
    ("AIza glsa_ nvapi- PMAK- lsv2_ figd_ pul- AGE-SECRET-KEY-", _URL_SAFE, 30),
    ("ya29. hvs. hvb. SG. dp.pt. dp.st. 1//0", _DOTTED, 24),
    ("ATATT3 sntrys_ sntryu_", _BASE64 + "_-", 30),
)
_KEY_HEADERS = ("Proc-Type:", "DEK-Info:", "Version:", "Comment:")
# What a listing, a diff or a quotation puts before each line.
_MARGIN = "0123456789:|>#+-\u2192"
# A URL that is itself the credential.
_WEBHOOKS = ("hooks.slack.com/services/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/")


def shaped_spans(text: str, folded: str) -> Iterator[Span]:
    yield from _private_spans(folded)
    yield from _private_keys(text, folded)
    yield from _url_passwords(text, folded)
    yield from _web_tokens(text)
    yield from _bearer_tokens(text, folded)
    yield from _aws_secret_keys(text, folded)
    for prefixes, chars, shortest in _TOKEN_SHAPES:
        for prefix in prefixes.split():
            for start, end in _runs_after(text, prefix, chars):
                if end - start >= shortest and not _reads_as_words(text[start:end]):
                    yield start - len(prefix), end
    for prefix in _WEBHOOKS:
        yield from (span for span in _runs_after(text, prefix, _URL_SAFE + "/") if span[1] - span[0] >= 20)
    for start, end in _runs_after(text, ":AA", _URL_SAFE, anywhere=True):  # A Telegram bot's id and token.
        if end - start >= 32 and text[max(start - 11, 0) : start - 3].isdigit():
            yield start - 2, end


def _runs_after(text: str, prefix: str, chars: str, anywhere: bool = False) -> Iterator[Span]:
    """The run of `chars` after each `prefix` that starts a word, less a sentence's full stop."""
    position = 0
    while (found := text.find(prefix, position)) >= 0:
        start = position = found + len(prefix)
        if anywhere or _starts_word(text, found):
            position = run_end(text, start, chars)
            yield start, start + len(text[start:position].rstrip("."))


def _starts_word(text: str, index: int) -> bool:
    before = text[max(index - 3, 0) : index]
    return not before or before[-1] not in ALPHANUMERIC or before.endswith(("\\n", "\\t", "%20", "%3D"))


def _reads_as_words(body: str) -> bool:
    """`sk-learn-compatible-estimators` is prose; a key has a long unbroken run, or digits among capitals."""
    words = body.replace("_", "-").replace(".", "-").split("-")
    return len(words) > 1 and all(
        len(word) <= 3 or (word.isdigit() and len(word) <= 4) or (word.isalpha() and len(word) < 16) for word in words
    )


def _web_tokens(text: str) -> Iterator[Span]:
    for start, end in _runs_after(text, "eyJ", _DOTTED + "="):
        if end - start >= 20 and "." in text[start + 7 : end]:
            yield start - 3, end


def _bearer_tokens(text: str, folded: str) -> Iterator[Span]:
    for start, end in _runs_after(folded, "bearer ", _BASE64 + "._~-"):
        token = text[start:end]
        if len(token) >= 8 and not _reads_as_words(token) and (len(token) >= 20 or not token.isalpha()):
            yield start, end


def _aws_secret_keys(text: str, folded: str) -> Iterator[Span]:
    """One has no prefix, but is often pasted unnamed after its key id, as in the CSV that AWS hands out."""
    for prefix in ("AKIA", "ASIA"):
        for id_start, id_end in _runs_after(text, prefix, _UPPER):
            nearby = folded[id_end : id_end + 100].translate(_SEPARATORS_TO_SPACES) if id_end - id_start == 16 else ""
            for word in nearby.split():
                if len(word) == 40 and not word.strip(_BASE64):
                    start = id_end + nearby.index(word)
                    if not (key := text[start : start + 40]).islower() and not key.isupper():
                        yield start, start + 40


def _private_spans(folded: str) -> Iterator[Span]:
    """Spans nest, and one that is never closed runs to the end."""
    depth = start = position = 0
    while (found := folded.find("private", position)) >= 0:
        position = run_end(folded, found + len("private"), " \t")
        if not folded.startswith(">", position):
            continue
        if folded.endswith("<", 0, found):
            start = start if depth else found - 1
            depth += 1
        elif depth and folded.endswith("</", 0, found):
            depth -= 1
            if not depth:
                yield start, position + 1
    if depth:
        yield start, len(folded)


def _private_keys(text: str, folded: str) -> Iterator[Span]:
    """PEM, OpenSSH and PGP blocks, also with the head or the tail cut off."""
    position = 0
    opened: Span | None = None
    while (found := folded.find("private key", position)) >= 0:
        previous, position = position, found + len("private key")
        label_start = run_start(folded, found, ALPHANUMERIC + " ", 40)
        label = folded[label_start:found].lstrip()
        if not folded.endswith("--", 0, label_start) or not label.startswith(("begin ", "end ")):
            continue
        start = run_start(folded, label_start, "-", 5)
        position += len(" block") * folded.startswith(" block", position)
        position = run_end(folded, position + folded.startswith(" -", position), "-", 5)
        if label.startswith("end "):
            if opened:
                yield opened[0], position
            elif body := _key_lines_length(text[previous:start][::-1]):
                yield start - body, position
            opened = None
        else:
            yield from _cut_off_key(text, opened, start)
            opened = start, position
    yield from _cut_off_key(text, opened, len(text))


def _cut_off_key(text: str, header: Span | None, limit: int) -> Iterator[Span]:
    if header and (body := _key_lines_length(text[header[1] : limit])):
        yield header[0], header[1] + body


def _key_lines_length(text: str) -> int:
    """How far into `text` the lines of a key reach, so that the prose beside a cut-off key stays."""
    position = length = 0
    in_header = False
    for word in text.split():
        start = text.index(word, position)
        position = start + len(word)
        encoded = len(word) - len(word.lstrip(_BASE64 + "\\"))
        if in_header or not word.strip(_MARGIN) or word in _KEY_HEADERS:
            in_header = word in _KEY_HEADERS
        elif encoded >= 16 or (encoded >= 3 and not (word[1 : encoded - 1].islower() and word[:encoded].isalpha())):
            length = start + encoded
            if encoded < len(word):
                break
        else:
            break
    return length


def _url_passwords(text: str, folded: str) -> Iterator[Span]:
    position = 0
    while (found := folded.find("://", position)) >= 0:
        start = found + 3
        position = run_end(folded, start, _AUTHORITY)
        login, _, host = text[start:position].rpartition("@")
        if ":" in login and not _is_surely_host(host):  # The password may hold both an @ and a slash.
            path = text[position : run_end(folded, position, _AUTHORITY + "/", 200)].partition("://")[0]
            path = path.partition("?")[0]
            login += f"@{host}{path.rpartition('@')[0]}" if "@" in path else ""
        user, colon, password = login.partition(":")
        port, query, _ = password.partition("?")
        if query and port.isdigit():  # host:8080?mail=a@b
            continue
        if not user and not colon:
            user, colon, password = _login_with_slash(text, folded, start)
        if password and not _is_template(password):
            yield start + len(user) + 1, start + len(user) + 1 + len(password)
        elif len(user) >= 20 and user.isalnum() and user.strip(LETTERS):  # A token in place of the user's name.
            yield start, start + len(user)


def _is_surely_host(host: str) -> bool:
    return "." in host or host == "localhost" or host.partition(":")[2].isdigit()


def _is_template(password: str) -> bool:
    is_variable = password[0] == "$" and password[1:].isidentifier() and password.isupper()
    return is_variable or password.startswith(("${", "$(", "{", "%s", "%(")) or not password.strip("*")


def _login_with_slash(text: str, folded: str, start: int) -> tuple[str, str, str]:
    """A password with an unescaped slash, told from `host:8080/a@b` by not starting as a port."""
    login, at, _ = text[start : run_end(folded, start, _AUTHORITY + "/", 200)].partition("@")
    user, colon, password = login.partition(":")
    is_login = at and "/" not in user and "[" not in user and password[:1].isalnum() and "://" not in password
    return (user, colon, password) if is_login and not password.partition("/")[0].isdigit() else ("", "", "")
