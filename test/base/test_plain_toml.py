import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heimdall.base.located_toml import located_values
from heimdall.base.plain_toml import plain_pairs

SCALARS = ["0", "80", "1.50", "true", "false", '""', '"a # b"', "'~/é \"x\"'", '"a\tb"']
ODD = [
    "007",
    "1.",
    ".5",
    "1_0",
    "-1",
    "1e3",
    "0x1",
    "inf",
    "True",
    "2G",
    "1.2.3",
    "٣",
    '"\\n"',
    "'\\'",
    '"""a"""',
    "{}",
]
PIECES = [*SCALARS, *ODD, *"[],=#.'\" \t\r\n\0\x7f\xa0\u2028", "\r\n", "A", "A = ", "[t]"]

scalars = st.sampled_from(SCALARS)
commas = st.sampled_from([",", " , ", ",\n\t", " # c\r\n,"])
ends = st.sampled_from(["]", "\n]"])
arrays = st.builds(lambda items, comma, end: f"[{comma.join(items)}{end}", st.lists(scalars, max_size=3), commas, ends)
tails = st.sampled_from(["\n", "\r\n", " # c = 1\n", "#\n\n  ", "\n# A = 1\n"])
files = st.dictionaries(st.sampled_from(["A", "a", "B_1", "c-d", "9"]), st.tuples(scalars | arrays, tails)).map(
    lambda pairs: "".join(f"{key} = {value}{tail}" for key, (value, tail) in pairs.items())
)


def assert_agreement(text):
    if (pairs := plain_pairs(text)) is not None:
        assert repr({key: value for key, (value, _) in pairs.items()}) == repr(tomllib.loads(text))
        assert [(key, *pairs[key], "") for key in pairs] == located_values(text)
    return pairs


@settings(max_examples=150)
@given(files, st.integers(0, 60), st.integers(0, 2))
def test_it_reads_plain_files_as_tomllib_does_and_never_misreads_a_damaged_one(text, at, cut):
    assert assert_agreement(text) is not None
    at %= len(text) + 1
    for piece in ("", *PIECES):
        assert_agreement(text[:at] + piece + text[at + cut :])


@pytest.mark.parametrize(
    "text", [*(f"A = {value}" for value in ODD), "A = [,]", "A = [1 2]", "A = [1", "A=1\nA=2", "A"]
)
def test_anything_else_is_left_to_tomllib(text):
    assert plain_pairs(text) is None
