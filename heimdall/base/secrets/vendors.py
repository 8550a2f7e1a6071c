"""Tokens that show by their shape: a vendor's prefix, or any prefix before a long random run."""

from __future__ import annotations

from heimdall.base.secrets.spans import ALPHANUMERIC, BASE64, URL_SAFE, occurrences, run_end, run_start
from heimdall.base.text import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_DOTTED = URL_SAFE + "."
_UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_VOWELS = frozenset("aeiou")
_HEX = "0123456789abcdef"
_SEPARATORS_TO_SPACES = str.maketrans(",;:.?()\"'`", " " * 10)
_DOTTED_TO_ONES = bytes(chr(code) in _DOTTED for code in range(256))

# Prefixes, the characters that follow one, and how many of them at least.
_TOKEN_SHAPES = (
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", ALPHANUMERIC + "_", 16),
    ("sk- glpat- gldt- glrt- glptt- pypi-AgE dckr_pat_ tskey- pplx- xai- GOCSPX- sq0atp- sq0csp-", URL_SAFE, 16),
    ("xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", URL_SAFE, 11),
    ("sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ rk_prod_", ALPHANUMERIC, 12),
    ("whsec_ shpat_ shpss_ shpca_ lin_api_ dop_v1_ doo_v1_", ALPHANUMERIC, 12),
    ("hf_ npm_ gsk_ r8_ ntn_ sbp_ dapi rubygems_", ALPHANUMERIC, 30),
    ("AKIA ASIA ABIA", _UPPER, 16),
    ("AIza glsa_ nvapi- PMAK- lsv2_ figd_ pul- AGE-SECRET-KEY-", URL_SAFE, 30),
    ("ya29. hvs. hvb. SG. dp.pt. dp.st. 1//0", _DOTTED, 24),
    ("ATATT3 sntrys_ sntryu_ glc_ ops_eyJ fm2_ fm1a_ fm1r_ bedrock-api-key-", BASE64 + "_-", 30),
    ("glcbt- glffct- glft- glimt- glagent- gloas- glsoat- GR1348941 NRAK- NRII-", URL_SAFE, 20),
    ("sb_secret_ tvly- xkeysib- fo1_ HRKU- sha256~ fio-u- tk-us- dnkey- FLWSECK_ pat-na1- pat-eu1-", URL_SAFE, 30),
    ("pscale_pw_ pscale_tkn_ pscale_oauth_ dt0c01. tfp_", _DOTTED + "=", 30),
    ("dor_v1_ shppa_ pnu_ rdme_ sgp_ squ_ sqp_ sqa_ api_org_ CLOJARS_ p8e-", ALPHANUMERIC + "_", 32),
    ("AKCp cmVmd EZAK EZTK EAAM EAAC eyJrIjoi", ALPHANUMERIC, 50),
    ("ABSK", BASE64, 100),
    ("LTAI", ALPHANUMERIC, 20),
)
# Tokens whose mark is inside: the mark, the characters before it, and the fewest after it.
_MARKED_SHAPES = ((".atlasv1.", 14, 60), ("Q~", 4, 31))
# A URL that is itself the credential.
_WEBHOOKS = (
    *("hooks.slack.com/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/"),
    *("webhook.office.com/webhookb2/", "hooks.zapier.com/hooks/catch/"),
)
_SECRET_PREFIXES = word_set("sk key apikey secret token tok pat api live")
_PUBLIC_PREFIXES = word_set("pk pub pubkey public publishable sha1 sha256 sha384 sha512 md5 cache id idempotency cs")
_SHORTEST_PREFIXED = 24


def token_spans(text: str, folded: str) -> Iterator[Span]:
    yield from _web_tokens(text)
    yield from _bearer_tokens(text, folded)
    yield from _aws_secret_keys(text, folded)
    yield from _webhooks(text)
    yield from _marked_tokens(text)
    yield from _unlisted_tokens(text)
    for prefixes, chars, shortest in _TOKEN_SHAPES:
        for prefix in prefixes.split():
            for start, end in _runs_after(text, prefix, chars):
                if end - start >= shortest and not _reads_as_words(text[start:end]):
                    yield start - len(prefix), end


def _webhooks(text: str) -> Iterator[Span]:
    for prefix in _WEBHOOKS:
        for start, end in _runs_after(text, prefix, URL_SAFE + "/@"):
            if prefix.endswith(".com/"):  # The first folder only names the kind of hook.
                start = text.find("/", start, end) + 1 or end
            if end - start >= 20 or (end - start >= 12 and "zapier" in prefix):
                yield start, end


def _marked_tokens(text: str) -> Iterator[Span]:
    for mark, before, after in _MARKED_SHAPES:
        for start, end in _runs_after(text, mark, _DOTTED + "~=", anywhere=True):
            first = run_start(text, start - len(mark), _DOTTED + "~", before)
            if end - start >= after and start - len(mark) - first == before:
                yield first, end
    for start, end in _runs_after(text, ":AA", URL_SAFE, anywhere=True):  # A Telegram bot's id and token.
        if end - start >= 32 and text[max(start - 11, 0) : start - 3].isdigit():
            yield start - 2, end
    for found in occurrences(text, "-us"):  # Mailchimp ends a key with its data centre.
        start, end = run_start(text, found, _HEX, 33), run_end(text, found + 3, "0123456789", 3)
        if found - start == 32 and end > found + 3:
            yield start, end


def _unlisted_tokens(text: str) -> Iterator[Span]:
    ones = text.encode("ascii", "replace").translate(_DOTTED_TO_ONES) + b"\0"
    end = 0
    while (start := ones.find(b"\1" * _SHORTEST_PREFIXED, end)) >= 0:
        end = ones.index(b"\0", start)
        start += text.endswith("\\", 0, start)  # The `n` of an escaped line end.
        word = text[start:end].rstrip(".")
        if not text.endswith(("/", "+"), 0, start) and (_is_prefixed(word) or _has_known_lengths(word)):
            yield start, start + len(word)


def _is_prefixed(word: str) -> bool:
    """`acme_` and a random run. Ids such as `msg_...` have this shape too, but a shorter run, or one in hex."""
    if "." in word:
        return False
    parts = word.replace("-", "_").split("_", 4)
    count = next((index for index, part in enumerate(parts) if not _is_prefix_word(part)), 0)
    prefix = parts[:count]
    if not prefix or len(prefix[0]) < 2 or not _PUBLIC_PREFIXES.isdisjoint(prefix):
        return False
    body = word[sum(map(len, prefix)) + count :]
    if _SECRET_PREFIXES.isdisjoint(prefix):
        return len(body) >= 32 and _is_random(body)
    is_hex = len(body) >= 32 and not body.strip(_HEX) and prefix[-1] in _SECRET_PREFIXES - {"api", "live"}
    return is_hex or (len(body) >= 20 and _is_random(body))


def _is_prefix_word(part: str) -> bool:
    return len(part) <= 12 and part.islower() and part.rstrip("0123456789").isalpha()


def _has_known_lengths(word: str) -> bool:
    """The tokens of Discord's bots, Resend, Airtable and Twilio."""
    sizes = [len(part) for part in word.split(".")]
    if len(sizes) == 3:
        return 23 <= sizes[0] <= 28 and sizes[1] in (6, 7) and sizes[2] >= 27 and _is_random(word)
    if sizes == [36] and word.startswith("re_") and word[11] == "_" and word[12:].isalnum():
        return not word.islower()
    is_twilio = sizes == [34] and word.startswith("SK") and not word[2:].strip(_HEX)
    return is_twilio or (sizes == [17, 64] and word.startswith("pat"))


def _is_random(run: str) -> bool:
    """Not a hash in hex, and not a name built of words."""
    head = run[:64]
    if head.count("_") + head.count("-") > 3 + len(head) // 12 or not head.lower().strip(_HEX + "-_"):
        return False
    numbers = "".join(char if char.isdigit() else " " for char in head).split()
    if head.islower() or head.isupper():
        return head.isalnum() and len(numbers) >= 3
    words = "".join(char if char.islower() else " " + char * char.isalpha() for char in head).split()
    in_words = sum(len(word) for word in words if len(word) >= 3 and not _VOWELS.isdisjoint(word.lower()))
    return in_words / len(head) < 0.45 + 0.1 * len(numbers)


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
    for start, end in _runs_after(folded, "bearer ", BASE64 + "._~-"):
        token = text[start:end]
        if len(token) >= 8 and not _reads_as_words(token) and (len(token) >= 20 or not token.isalpha()):
            yield start, end


def _aws_secret_keys(text: str, folded: str) -> Iterator[Span]:
    """One has no prefix, but is often pasted unnamed after its key id, as in the CSV that AWS hands out."""
    for prefix in ("AKIA", "ASIA"):
        for id_start, id_end in _runs_after(text, prefix, _UPPER):
            nearby = folded[id_end : id_end + 100].translate(_SEPARATORS_TO_SPACES) if id_end - id_start == 16 else ""
            for word in nearby.split():
                if len(word) == 40 and not word.strip(BASE64):
                    start = id_end + nearby.index(word)
                    if not (key := text[start : start + 40]).islower() and not key.isupper():
                        yield start, start + 40
