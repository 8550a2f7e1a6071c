"""The generated files match the Typer apps."""

import re
import shutil

from heimdall.cli.reference import markdown
from heimdall.cli.reference.files import CHECKOUT, REGENERATE, generate, stale_files, write_files
from heimdall.cli.reference.grammar import read_app
from heimdall.cli.typer_app import examples, new_app


def test_the_completions_and_the_reference_are_up_to_date():
    stale = list(stale_files(CHECKOUT))
    assert not stale, f"stale: {', '.join(stale)}; run `.venv/bin/{REGENERATE}` and commit the result"


def test_changed_missing_and_left_over_files_are_found_and_repaired(scratch):
    write_files(scratch)
    (scratch / "docs/cli.md").write_text("old")
    (scratch / "completions/zsh/_heimdall-gc").unlink()
    shutil.copy(scratch / "completions/bash/heimdall-gc", scratch / "completions/bash/heimdall-gone")
    assert write_files(scratch) == ["completions/bash/heimdall-gone", "completions/zsh/_heimdall-gc", "docs/cli.md"]
    assert stale_files(scratch) == {}


def test_every_link_in_the_reference_has_its_heading():
    page = generate()["docs/cli.md"]
    headings = {heading.replace(" ", "-") for heading in re.findall(r"^#{2,} (.*)", page, re.MULTILINE)}
    assert set(re.findall(r"\]\(#(.*?)\)", page)) == headings


def test_help_stays_text_in_markdown():
    app = new_app()

    @app.command(epilog=examples("demo"))
    def demo():
        """Give <a> or *b* | `<c> --d` to --e."""

    page = markdown.render([[read_app("demo", app)]], "")
    assert r"| Give \<a> or \*b\* \| `<c> --d` to `--e` |" in page
