"""Masking and extraction take time in proportion to the text, whatever it holds."""

import time

from harness import report

from heimdall.base.secrets import mask_command, mask_secrets
from heimdall.memory.extraction import extract_facts, extract_preferences
from heimdall.memory.learning.own_words import own_words

SMALL, LARGE = 20_000, 80_000
KEY_HEADER = "-----BEGIN PRIVATE" + " KEY-----"
HOSTILE_TO_MASKING = [
    *("a", " ", "key", "token=", "token:", 'password="', 'password=\\"', "password=a ", "secret: |\n ", "<token>"),
    *("authorization:", "Authorization: Bearer ", "cookie:", "a://", "a://b:c", "sk-", "eyJ", "<private>", "private "),
    *(KEY_HEADER, KEY_HEADER.replace("BEGIN", "END"), "mysql -p", "curl -u 'a ", "--token "),
    *("a:b@", "@", "a/b@c:1 ", ":5432", "a:5432:b:c:d ", "password for ", "login: a / ", "is the password ", "key "),
    *("login(", "login('a',", "('password',", "auth=[", "IDENTIFIED BY '", "create user password ''", "password "),
    *("echo ", "echo a|", "echo a | login ", "<<<", "login <<<", "secret set ", "htpasswd -b ", "redis-cli auth "),
    *("kind: Secret\ndata:\n a: b\n", '"kind":"Secret","data":{', "kind secret\n", "a_", "ab_Zq8vT3nR", "-us", "Q~"),
    *("List<Private>", "hooks.slack.com/", "-u a: ", "password: aB", "secret: a.b ", "<<", "login <<A\n", "login(a("),
]
HOSTILE_TO_EXTRACTION = [
    *("a", " ", "\n", "`", "[", '"', "<!--", "{code:", "Foo uses ", "Foo uses Bar. ", "Foo uses:\n- Bar\n", "never "),
    *("Foo, " * 390 + ". ", "Foo uses Bar which uses " * 80 + ". ", "really, " * 240 + ". ", "and\n"),
    "A1, B1, C1, D1 and E1 use F1, G1, H1, I1 and J1. ",
    "always use x, " * 20 + ". ",
]


def seconds(function, unit, size):
    text = unit * (size // len(unit))
    started = time.process_time()
    function(text)
    return time.process_time() - started


def report_growth(name, function, units):
    times = {unit: (seconds(function, unit, SMALL), seconds(function, unit, LARGE)) for unit in units}
    # Times too short to measure would make a ratio of noise.
    growth = {unit: large / max(small, 0.01) for unit, (small, large) in times.items()}
    steepest, slowest = max(growth, key=growth.get), max(times, key=lambda unit: times[unit][1])
    report(f"{name}: time for 4 times the text, worst input", growth[steepest], at_most=8, detail=repr(steepest[:30]))
    report(f"{name}: time per MB, worst input", times[slowest][1] * 1e6 / LARGE, " s", detail=repr(slowest[:30]))


report_growth("mask_secrets", mask_secrets, HOSTILE_TO_MASKING)
report_growth("mask_command", lambda text: mask_command([text]), HOSTILE_TO_MASKING)
report_growth("extract_facts", extract_facts, HOSTILE_TO_EXTRACTION)
report_growth("extract_preferences", extract_preferences, HOSTILE_TO_EXTRACTION)
report_growth("own_words", own_words, [*HOSTILE_TO_EXTRACTION, "<a>", '"a ', "a\n\n", "> a\n", "this. "])
