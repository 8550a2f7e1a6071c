"""Where in its words a command takes a secret without naming it: `mysql -pX`, `htpasswd -b file me X`."""

from __future__ import annotations

from heimdall.base.secrets import names, values
from heimdall.base.text import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from heimdall.base.secrets.spans import Span

# A program, or the verb of `docker login` and its kin, and the options that take its password.
_PASSWORD_OPTIONS = {
    "curl": ("-u", "-U", "--user", "--proxy-user", "--oauth2-bearer", "-b", "--cookie"),
    "login": ("-p",),
    "sshpass": ("-p",),
    **dict.fromkeys(("redis-cli", "valkey-cli"), ("-a",)),
    **dict.fromkeys(("7z", "7za", "7zz", "rar", "unrar"), ("-p",)),
    **dict.fromkeys(("add-generic-password", "add-internet-password"), ("-w",)),
    **dict.fromkeys(("useradd", "usermod"), ("-p",)),
    "ssh-keygen": ("-N", "-P"),
    "openssl": ("-k", "-K"),
    **dict.fromkeys(("sqlcmd", "zip", "unzip"), ("-P",)),
    **dict.fromkeys(("mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport"), ("-p",)),
    **dict.fromkeys(("ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami"), ("-w",)),
}
# These read only `-pSECRET`: the word after a lone `-p` is the database.
_MYSQL_CLIENTS = ("mysql", "mariadb")
# A program, the word that it needs to take a password, and how many operands come before that password.
_PASSWORD_OPERANDS = (
    *((program, "auth", 0) for program in ("redis-cli", "valkey-cli")),
    *(("rabbitmqctl", verb, 1) for verb in ("add_user", "change_password", "authenticate_user")),
    *(("mysqladmin", "password", 0), ("openssl", "passwd", 0), ("net", "user", 1), ("mc", "set", 3)),
    *(("wpa_passphrase", "wpa_passphrase", 1), ("mkpasswd", "mkpasswd", 0)),
)
_USER_OPTIONS = word_set("-u -U --user --username")
_PAIR_OPTIONS = _USER_OPTIONS | word_set("-a --auth --proxy-user --basic-auth --creds --credentials")
# With these, `a:b` is a host and a path, or an image and its tag.
_COPIERS = word_set("rsync cp scp push pull")
_STORES = word_set("secret secrets secretsmanager kv")
_STORE_VERBS = word_set("set put create add update create-secret put-secret-value update-secret put-parameter")
_VALUE_OPTIONS = word_set("-b --body --value --secret-string --secret-value --from-literal --plaintext")


def placed_secrets(words: Sequence[str]) -> Iterator[tuple[int, Span]]:
    """The index of each word of one command that holds a secret, and where in the word that is."""
    bare = [word.rpartition("/")[2].lstrip("'\"$(").removesuffix(".exe").lower() for word in words]
    for finder in (_logins(words), _stored_values(words, bare), _operands(words, bare), _password_options(words)):
        for index, offset in finder:
            yield index, (offset, len(words[index]))
    yield from _keys_as_users(words)


def _password_options(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    program = previous = ""
    for index, word in enumerate(words):
        if (offset := _program_secret(program, previous, word)) is not None:
            yield index, offset
            program = "" if program == "sshpass" else program  # The next `-p` is the port of ssh.
        elif not program:
            program = _known_program(previous, word)
        previous = word


def _logins(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """What any program means by `login X`, by `-a user:X` and by `-u user -p X`, if X looks made up."""
    has_user = not _USER_OPTIONS.isdisjoint(words)
    copies = not _COPIERS.isdisjoint(words)
    for index in range(1, len(words)):
        option, word = words[index - 1], words[index]
        if option == "login" and index > 1 and word.replace("-", "").isalnum() and values.stands_out(word, 20):
            yield index, 0
        elif option in _PAIR_OPTIONS and not copies:
            offset = word.find(":") + 1 or word.find("%") + 1
            if offset and "/" not in word[:offset] and values.stands_out(word[offset:].strip("'\"")):
                yield index, offset
        elif has_user and option in ("-p", "-P", "-w") and ":" not in word and values.stands_out(word.strip("'\"")):
            yield index, 0


def _keys_as_users(words: Sequence[str]) -> Iterator[tuple[int, Span]]:
    """`-u KEY:`, the way of APIs that take the key as the user's name."""
    for index, word in enumerate(words):
        option, equals, _ = word.partition("=")
        start = len(option) + 1 if equals and option in _PAIR_OPTIONS else 2 * word.startswith("-u")
        if start or (index and (words[index - 1] in _PAIR_OPTIONS or _is_bundle(words[index - 1], "-u"))):
            user, colon, password = word[start:].strip("'\"").partition(":")
            if colon and len(password) <= 1 and values.stands_out(user, 12):
                yield index, (word.index(user, start), word.index(user, start) + len(user))


def _operands(words: Sequence[str], bare: list[str]) -> Iterator[tuple[int, int]]:
    for program, verb, skipped in _PASSWORD_OPERANDS:
        if program in bare and verb in bare[(first := bare.index(program)) :]:
            after = range(bare.index(verb, first) + 1, len(words))
            operands = [index for index in after if not words[index].startswith(("-", "/"))][skipped : skipped + 2]
            if verb == "auth" and len(operands) == 2 and values.stands_out(words[operands[1]]):  # AUTH user X
                operands.pop(0)
            if operands and (len(operands) == 1 or values.stands_out(words[operands[0]].strip("'\""))):
                yield operands[0], 0
    for index, name in enumerate(bare):
        following = words[index + 1 : index + 8]
        if name in ("htpasswd", "mosquitto_passwd"):  # With -b: a file unless -n, a user, the password.
            flags = "".join(word for word in following if word.startswith("-"))
            places = [place for place, word in enumerate(following) if word[:1] != "-" and not _is_cost(word)]
            if "b" in flags and len(places) > (skipped := 2 - ("n" in flags)):
                yield index + 1 + places[skipped], 0
        elif name == "convertto-securestring":
            yield from [(index + 1 + place, 0) for place, word in enumerate(following[:3]) if word[:1] in ("'", '"')][
                :1
            ]
        elif name == "sqlplus":
            for place, word in enumerate(following[:3]):
                if word.find("/") > 0 and "@" not in word:
                    yield index + 1 + place, word.index("/") + 1


def _is_cost(word: str) -> bool:
    return word.isdigit() and len(word) <= 2


def _stored_values(words: Sequence[str], bare: list[str]) -> Iterator[tuple[int, int]]:
    """What a command puts in a store of secrets: `gh secret set A --body X`, `fly secrets set A=X`."""
    verbs = [index for index, word in enumerate(bare) if word in _STORE_VERBS]
    beside_verb = bare[max(verbs[0] - 1, 0) : verbs[0] + 2] if verbs else []
    if not verbs or (_STORES.isdisjoint(beside_verb) and "securestring" not in bare):
        return
    for index in range(verbs[0] + 1, len(words)):
        previous, word = words[index - 1], words[index]
        name, equals, value = word.partition("=")
        if name == "--from-literal" or previous == "--from-literal":
            yield index, word.find("=", len(name) + 1 if name == "--from-literal" else 0) + 1
        elif word.startswith("-b") and values.stands_out(word[2:].strip("'\""), 8):
            yield index, 2
        elif previous in _VALUE_OPTIONS and not word.startswith("-"):
            yield index, 0
        elif equals and (name in _VALUE_OPTIONS or (name.isidentifier() and value and not previous.startswith("-"))):
            yield index, len(name) + 1
        elif (
            index > verbs[0] + 1
            and (previous.isupper() or names.secrecy(previous))
            and values.stands_out(word.strip("'\""))
        ):
            yield index, 0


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
