"""Judging whether a name stands for a secret."""

from heimdall.base.text import word_set

# How sure a name makes us: any value, a value that looks made up, only a long random value, none.
SECRET, LIKELY, POSSIBLE, HARMLESS = 3, 2, 1, 0


_SECRET_ENDINGS = (
    *("password", "passwd", "passphrase", "secret", "apikey", "authtoken", "accesstoken", "secretkey", "privatekey"),
    *("storepass", "keypass", "dbpass", "psk", "bindpw", "rootpw", "dockerconfigjson", "dockercfg"),
)
# Such a key is as often the name of an entry in a store.
_LOOKUP_KEYS = word_set("account auth client app application subscription admin service role session shared storage")
_SECRET_KEYS = _LOOKUP_KEYS | word_set(
    "api access secret private signing encryption master license hmac jwt crypto aes preshared openai anthropic "
    "gemini stripe"
)
_PLAIN_KEYS = word_set("cache primary foreign sort partition public pub idempotency object s3 row hash lookup host")
_SECRET_TOKENS = _SECRET_KEYS | word_set("refresh bearer id oauth security bot personal github gitlab npm slack vault")
_PLAIN_TOKENS = word_set("next page max min eos bos pad unk sep cls mask start end stop per cancellation continuation")
_LIKELY_NAMES = word_set("pat passin passout passcode auth credential credentials creds requirepass masterauth")
_NOT_HOLDERS = word_set("no has is use ask show hide reset require requires allow skip with without prompt change")
PUNCTUATION_TO_SPACES = str.maketrans("_-./:=,()[]*|", " " * 13)


def split_name(name: str) -> list[str]:
    if not (name.islower() or name.isupper()):
        pairs = zip(" " + name, name, strict=False)
        name = "".join(" " + char if char.isupper() and before.islower() else char for before, char in pairs)
    return name.translate(PUNCTUATION_TO_SPACES).lower().split()


def secrecy(name: str) -> int:
    """The last word decides: `db_password` holds a secret, while `password_file` and `max_tokens` do not."""
    words = split_name(name)
    while words and (words[-1].isdigit() or words[-1] in ("base", "value", "data", "b64", "prod", "dev", "test")):
        words.pop()
    if not words or (len(words) > 1 and words[0] in _NOT_HOLDERS):
        return HARMLESS
    last, before = words[-1].rstrip("0123456789"), words[-2] if len(words) > 1 else ""
    if last.endswith(_SECRET_ENDINGS):
        return SECRET
    if last == "key":
        if before in _SECRET_KEYS:
            return SECRET
        return HARMLESS if before in _PLAIN_KEYS else LIKELY if before and name.isupper() else POSSIBLE
    if last.endswith("token"):
        is_credential = before in _SECRET_TOKENS or name.isupper()
        return HARMLESS if before in _PLAIN_TOKENS else SECRET if is_credential else LIKELY
    if last in ("pass", "pwd", "pw"):
        return SECRET if before and name.isupper() else LIKELY
    if last in _LIKELY_NAMES:
        return LIKELY
    return POSSIBLE if last in ("sig", "signature") else HARMLESS


def may_name_an_entry(name: str) -> bool:
    """`STORAGE_KEY` and `THEME_KEY` may hold the name of an entry; `API_KEY` does not."""
    *_, before, last = "", "", *split_name(name)
    return last == "key" and (before in _LOOKUP_KEYS or before not in _SECRET_KEYS)


def is_password(name: str) -> bool:
    """People choose a password, so it can be short or a word. A key or a token is long and random."""
    return any(part in name.lower() for part in ("pass", "pw", "psk"))
