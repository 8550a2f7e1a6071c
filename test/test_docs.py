import re
import shlex
from xml.etree import ElementTree

import pytest

from heimdall import settings
from heimdall.health.strays.evidence import ALLOWED_KEYS
from heimdall.reclaim.survey import NEVER_FOLDERS, NEVER_NAMES
from support import CHECKOUT
from support.commands import run_argv
from support.garbage import repository

README = CHECKOUT / "README.md"
PAGES = sorted((CHECKOUT / "docs").glob("*.md"))


def page(name):
    return (CHECKOUT / "docs" / f"{name}.md").read_text()


def test_the_configuration_page_lists_exactly_the_variables_in_settings():
    listing = page("configuration").partition("## General")[2]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in listing.splitlines()]
    documented = {row[0].strip("`"): (row[1].strip("`"), row[2]) for row in rows if row and row[0].startswith("`")}
    assert documented == {variable.name: (variable.default, variable.meaning) for variable in settings.VARIABLES}


def test_every_variable_of_ours_that_the_source_or_docs_name_is_declared():
    texts = [
        path.read_text()
        for path in (README, *PAGES, *(CHECKOUT / "heimdall").rglob("*.py"))
        if path.stem != "migrating"
    ]
    named = {name for text in texts for name in re.findall(r"\b(?:HMD|HEIMDALL)_[A-Z_]*[A-Z]{2}\b", text)}
    assert named <= {variable.name for variable in settings.VARIABLES}


@pytest.mark.parametrize(
    ("name", "words"), [("safety", NEVER_NAMES | NEVER_FOLDERS), ("agents", ALLOWED_KEYS)], ids=["safety", "agents"]
)
def test_lists_that_users_rely_on_are_complete(name, words):
    assert [word for word in words if f"`{word}`" not in page(name)] == []


def test_every_page_is_listed_and_every_link_leads_somewhere():
    assert [path.name for path in PAGES if f"(docs/{path.name})" not in README.read_text()] == []
    for source in (README, *PAGES):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", source.read_text(), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            headings = re.findall(r"^#+ (.*)", (source.parent / target if target else source).read_text(), re.MULTILINE)
            assert not anchor or anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_architecture_page_names_only_files_that_exist():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py|/))`", page("architecture"))
    assert len(named) > 30
    assert [
        name for name in named if not (CHECKOUT / ("" if name.startswith("test/") else "heimdall") / name).exists()
    ] == []


def test_the_picture_is_of_the_live_view_and_shows_no_path_outside_the_home_folder():
    words = list(ElementTree.parse(CHECKOUT / "docs/watch.svg").getroot().itertext())
    assert {"heimdall-sysmon", "paused", "~/src/shop"} <= set(words)
    assert [word for word in words if re.match(r"/\w", word)] == []


@pytest.mark.isolated
def test_the_readmes_examples_run(tmp_path, home):
    repository(tmp_path / "work")
    (home / ".claude").mkdir()
    blocks = re.findall(r"```(?:sh|console)\n(.*?)```", README.read_text(), re.DOTALL)
    examples = [
        found
        for block in blocks
        for found in re.findall(r"^(?:\$ )?((?:bin/)?heimdall-\w+(?: .*)?)$", block, re.MULTILINE)
    ]
    assert len(examples) >= 10
    for line in examples:
        name, *arguments = shlex.split(line, comments=True)
        done = run_argv([name.removeprefix("bin/"), *arguments], stdin="y\n")
        is_graded = name.endswith(("cleanup", "sysmon", "gate")) and set(arguments) <= {"--quiet", "--json"}
        assert done.returncode == 0 or (is_graded and not done.stderr), (line, done.stderr)
