"""What code gives to a secret's name that is no secret: a variable, a type, a label or a constant."""

from heimdall.base.secrets import names
from heimdall.base.secrets.spans import CJK_NAMES
from heimdall.base.secrets.values import is_too_long_for_a_word, looks_made_up
from heimdall.base.text import word_set

_NOUNS = word_set("password passwd passphrase pass pwd pw secret token key credential credentials auth")
# What programmers build names from.
_CODE_WORDS = word_set(
    "value val new old current raw plain plaintext hash hashed input data str string text type field param params arg "
    "args opts options config cfg conf env settings result res response req request body form row item entry info "
    "props state ctx stored saved encoded decoded encrypted decrypted generated default id name ref buffer bytes x "
    "header reset update forgot confirm set get user api access refresh auth provided given candidate payload other"
)
# What people build weak passwords from.
_PASSWORD_WORDS = word_set("my super top very me so not insecure strong secure dev test admin root")
_SENTENCE_WORDS = word_set("a an the your you is are be must not to at of or please enter no do does cannot")
_TRANSLATIONS = (*CJK_NAMES, "passwort", "kennwort", "mot de passe", "contraseña", "senha", "wachtwoord", "пароль")
_DECLARATIONS = ("self.", "this.", "const ", "let ", "var ", "val ", "final ", "string ")


def is_variable(name: str, separator: str, value: str, before: str, after: str) -> bool:
    """Whether an unquoted value is a variable, an attribute or a type. `before` and `after` are the text around."""
    path = value.rstrip("!?").split(".")
    if not all(part.isidentifier() for part in path):
        return False
    if separator == "= " and before.endswith(_DECLARATIONS):
        return not looks_made_up(value, 5) or value[:-1] in _NOUNS
    words = names.split_name(value)
    in_code = after.lstrip(" ").startswith((",", ")", ";", "}", "|", "=", "??"))
    if looks_made_up(value, 5):  # `newPassword2,`
        return in_code and words[0] in _CODE_WORDS and words[-1][:-1] in _NOUNS
    if len(words) == 1:
        is_type = value.istitle() and words[0] in _NOUNS
        is_passed_on = words[0] in _NOUNS and (in_code or separator == "= ")
        return is_passed_on or (separator != "=" and (is_type or words[0] in _CODE_WORDS - {"user", "default"}))
    if value == name or in_code or (separator != "=" and len(path) == 2):
        return True
    is_environment = name.isupper() and separator == ": " and not value.isupper()
    if separator == "=" or is_environment or not _PASSWORD_WORDS.isdisjoint(words):
        return False
    return not (_NOUNS | _CODE_WORDS).isdisjoint(words) or (separator == "= " and len(words) == 2)


def is_label(name: str, value: str) -> bool:
    """Whether a quoted value is a caption, a message, or a constant that names something."""
    if len(value) > 200 or any(
        looks_made_up(word.strip("@{}%?!'\u2026").replace("'", ""), 5) for word in value.split()
    ):
        return False
    words, own = names.split_name(value.rstrip("?!\u2026")), names.split_name(name)
    if not words:
        return False
    if any(word in value.lower() for word in _TRANSLATIONS):
        return True
    if " " in value.strip():
        is_sentence = value.endswith(("?", ".", ":", "\u2026")) or not (_NOUNS | _SENTENCE_WORDS).isdisjoint(words)
        return is_sentence and (value[0].isupper() or own[-1] in words) and words[0] != "my" and own[-1] != "passphrase"
    if words == own or (words == own[-1:] and not {"type", "field", "param"}.isdisjoint(own)):
        return value != name or len(words) > 1
    if names.may_name_an_entry(name):
        is_weak_secret = not {"secret", "changeme", "password"}.isdisjoint(words)
        return not is_weak_secret and not any(word.isdigit() or is_too_long_for_a_word(word) for word in words)
    is_named_alike = len(words) > 1 and own[-1] in words and _CODE_WORDS.issuperset(set(words) - set(own))
    return is_named_alike and (value[0].isupper() or not names.is_password(name) or set(own) <= set(words))


def is_test_result(name: str, value: str, before: str, after: str) -> bool:
    """`PASS: test_login2`, unless a user's name comes before it."""
    if name != "PASS" or any(label in before for label in ("user:", "username:", "login:")):
        return False
    has_more = after.startswith(" ") and after[1:2] not in "#\r\n" and len(value) < 24
    return has_more or before.endswith("- ") or "test" in value.lower() or any(mark in value for mark in "/._")
