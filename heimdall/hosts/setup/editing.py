"""A host's JSON settings, read as that host reads them, and changed as edits of a plan."""

from collections.abc import Callable

from heimdall.hosts.setup.files.json_text import JsonText
from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.hosts.setup.layout import Layout
from heimdall.hosts.setup.plan import Draft

SettingsChange = Callable[[SettingsFile], str | None]


def parse_settings(layout: Layout, text: str) -> JsonText:
    return JsonText(text, *_leniency(layout))


def in_settings(layout: Layout, change: SettingsChange) -> Callable[[Draft], str | None]:
    def edit(draft: Draft) -> str | None:
        file = SettingsFile(draft, *_leniency(layout))
        remark = change(file)
        file.save()
        return remark

    return edit


def if_it_names(word: str, change: Callable[[Draft], str | None]) -> Callable[[Draft], str | None]:
    """A broken file that holds nothing of ours is no reason for an uninstall to fail."""
    return lambda draft: change(draft) if word in (draft.text or "") else None


def _leniency(layout: Layout) -> tuple[bool, bool]:
    return layout.host.setup.reads_comments, layout.host.setup.reads_last_commas
