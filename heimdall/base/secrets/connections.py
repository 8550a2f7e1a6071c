"""Passwords in connection strings: URLs, DSNs without a scheme, and the lines of `.pgpass`."""

from __future__ import annotations

from heimdall.base.secrets import values
from heimdall.base.secrets.spans import LETTERS, URL_SAFE, occurrences, run_end, run_start
from heimdall.base.text import is_hex, word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_HOST = URL_SAFE + "."
_AUTHORITY = _HOST + "~%!$&'()*+,;=:@^#?[]{}|"
_PASSWORD = _HOST + "~%!$&*+^#?@"
_ORACLE_CLIENTS = ("conn ", "connect ", "expdp ", "impdp ", "sqlplus ")
_ADDRESS_LABELS = word_set("mailto email mail to from cc bcc sip xmpp acct npm author user contact by serviceaccount")


def connection_spans(text: str, folded: str) -> Iterator[Span]:
    yield from _url_passwords(text, folded)
    yield from _dsn_passwords(text, folded)
    yield from _pgpass_passwords(text, folded)


def _dsn_passwords(text: str, folded: str) -> Iterator[Span]:
    """`user:X@tcp(host)/db`, `user:X@host:5432` and Oracle's `user/X@host:1521/db`."""
    for at in occurrences(folded, "@"):
        host = folded[at + 1 : run_end(folded, at + 1, _HOST + ":/(", 80)]
        if not host or folded.startswith("@", at + 1 + len(host)):
            continue
        start = run_start(folded, at, _PASSWORD, 80)
        mark, password = folded[start - 1 : start], text[start:at]
        if mark not in (":", "/") or not password or _is_template(password):
            continue
        user_start = run_start(folded, start - 1, _HOST, 40)
        user, before = folded[user_start : start - 1], folded[max(user_start - 24, 0) : user_start]
        if user and not before.endswith(("/", "@")) and _is_dsn(before, user, mark, password, host):
            yield start, at


def _is_dsn(before: str, user: str, mark: str, password: str, host: str) -> bool:
    name, _, rest = host.lstrip("/").partition(":")
    has_port = rest.partition("/")[0].rstrip(".").isdigit() and name != "sha256"
    if mark == "/":
        return "jdbc:oracle:" in before or has_port or before.endswith(_ORACLE_CLIENTS)
    if host.startswith(("tcp(", "tcp4(", "tcp6(", "unix(", "cloudsql(", "(", "/")) or has_port:
        return user not in _ADDRESS_LABELS - {"user"}
    is_host = (host[0].isalpha() or name.count(".") == 3) and not name.startswith("sha")
    is_address = user in _ADDRESS_LABELS or (password.islower() and name.endswith((".com", ".org", ".net")))
    return is_host and not is_address and values.stands_out(password)


def _pgpass_passwords(text: str, folded: str) -> Iterator[Span]:
    """`host:port:database:user:X`, where any of the first four can be `*`."""
    position = 0
    while (colon := folded.find(":", position)) >= 0:
        position = run_end(folded, colon + 1, "0123456789*", 6)
        port = folded[colon + 1 : position]
        if not (port == "*" or (port.isdigit() and len(port) in (4, 5))):
            continue
        start = run_start(folded, colon, _HOST + "*", 100)
        position = run_end(folded, position, _PASSWORD + ":/=\\")
        fields = text[start:position].split(":", 4)
        if len(fields) == 5 and all(fields) and not folded.endswith((":", "/"), 0, start) and _is_pgpass(*fields):
            yield position - len(fields[4]), position


def _is_pgpass(host: str, port: str, database: str, user: str, password: str) -> bool:
    is_ipv6 = is_hex((host + database + user).lower()) and ":" in password
    is_grep = "." in host and not port.endswith(("432", "433", "*")) and not values.stands_out(password)
    are_names = all(name == "*" or name[0].isalpha() for name in (database, user))
    return are_names and not is_ipv6 and not is_grep and not values.is_placeholder(password)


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
