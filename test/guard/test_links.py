"""The link parser, on indexes whose links are known and on any text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.guard.index import limits
from heimdall.guard.index.links import find_links, index_lines
from heimdall.guard.one_line import plain

PAGES = st.sampled_from(["a", "sub/b", "My Note", "日本", "v1.2", "a.md", "a#Some part", "a#^id"])
FORMS = ["[[{}]]", "![[{}]]", "[[{}|Title]]", "[[{}\\|Title]]", "[Title]({})", "[A [b]](<{}>)", '[`T`]({} "t")']
LINKS = st.builds(lambda page, form: (page, form.format(page)), PAGES, st.sampled_from(FORMS))
COVERS = st.sampled_from(["`{}`", "``{}``", "<!-- {} -->"])
HIDDEN = st.builds(str.format, COVERS, LINKS.map(lambda link: link[1].replace("`", "")))
FILLER = st.sampled_from(["see", "—", "`code`", "(aside)", "|"]) | HIDDEN
LINES = st.tuples(
    st.sampled_from(["- ", "* ", "12. ", "| ", "> - "]),
    LINKS,
    st.lists(LINKS | FILLER.map(lambda text: (None, text)), max_size=4),
)
NOISE = st.lists(st.sampled_from([*"[]()`|#\\!<> a\n\r…\0", "[[", "]]", "](", "][", "]:", "- ", "<!--", "-->", "```"]))


@given(st.lists(LINES, max_size=5), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
def test_every_link_is_found_and_the_first_of_an_item_is_its_entry(lines, ending, bom):
    text = bom + ending.join(mark + " ".join(text for _, text in (first, *rest)) for mark, first, rest in lines)
    expected = [
        (number, page, position == 0)
        for number, (_, first, rest) in enumerate(lines, 1)
        for position, (page, _) in enumerate((first, *rest))
        if page
    ]
    assert sorted((link.line, link.target, link.is_entry) for link in find_links(text)) == sorted(expected)


@given(NOISE.map("".join))
def test_any_text_gives_links_in_order_and_one_entry_a_line_at_most(text):
    links = find_links(text)
    numbers, entries = [link.line for link in links], [link.line for link in links if link.is_entry]
    assert numbers == sorted(numbers) and all(1 <= number <= len(index_lines(text)) for number in numbers)
    assert len(entries) == len(set(entries))


@given(NOISE.map("".join))
def test_an_appended_entry_is_found_and_its_summary_adds_no_link(text):
    longer = limits.appended(text, [f"- [[new]] — {plain(text, 100)}"])
    last = [link for link in find_links(longer) if link.line == len(index_lines(longer)) - 1]
    assert [(link.target, link.is_entry) for link in last] == [("new", True)]


@pytest.mark.parametrize("piece", ["[[", "]]", "[[a]]", "`", "` ``", "[", "][", "[a]", "<!--", "[[a/"])
def test_a_long_line_of_one_piece_takes_no_noticeable_time(piece):
    """Quadratic work on these would run for minutes."""
    assert find_links(f"- {piece * 100_000} [A](a.md)")
