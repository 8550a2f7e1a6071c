"""A host's JSON settings: making the containers that an entry needs, and taking only those away again."""

import json

from heimdall.hosts.setup.files.json_text import BOM, JsonText, KeyPath
from heimdall.hosts.setup.plan import CannotEdit, Draft

_BLANK_FILE = "blank-file"
_NEW_FILE = "{}\n"


class SettingsFile(JsonText):
    """Edits reach the draft through `save`."""

    def __init__(self, draft: Draft, comments_allowed: bool, last_commas_allowed: bool = False) -> None:
        self._draft, self.memos = draft, draft.memos
        text = draft.text or ""
        self._was_blank = not text.removeprefix(BOM).strip()
        self._loaded = _NEW_FILE if self._was_blank else text
        super().__init__(self._loaded, comments_allowed, last_commas_allowed)

    def put(self, path: tuple[str, ...], value: object, key: str | None = None) -> None:
        """Like `add`, but containers that are missing are made."""
        for depth in range(len(path) + 1):
            here = path[:depth]
            kind = list if depth == len(path) and key is None else dict
            if here and here[-1] not in self.get(here[:-1]):
                self.add(here[:-1], kind(), here[-1])
            elif not isinstance(self.get(here), kind):
                raise CannotEdit(f"holds no {'list' if kind is list else 'object'} at {'.'.join(here)}")
            elif not self.get(here) and not self.inside(here).strip():
                self._draft.memos[_memo_name(here)] = self.inside(here)
        self.add(path, value, key)

    def take(self, path: KeyPath) -> None:
        """Like `remove`, and a container that this empties goes too, unless it was there before, empty."""
        self.remove(path)
        container = path[:-1]
        if self.get(container) or self.inside(container).strip():
            return
        blank = self._draft.memos.pop(_memo_name(container), None)
        if blank is not None or not container:
            self.refill(container, blank or "")
        else:
            self.take(container)

    def save(self) -> None:
        if self.text == self._loaded:
            return
        if self._was_blank:
            self._draft.memos[_BLANK_FILE] = self._draft.text or ""
        is_bare = self.text.split() == ["{}"]
        self._draft.text = self._draft.memos.pop(_BLANK_FILE, self.text) if is_bare else self.text


def _memo_name(path: KeyPath) -> str:
    return "empty " + json.dumps(path)
