"""Text that Heimdall installs ends in a stamp with its digest, which tells it from what a user wrote or changed."""

import hashlib
import os
import re

from heimdall.hosts.setup.files.json_text import BOM
from heimdall.hosts.setup.plan import Draft

STAMP = re.compile(r"^(?:#|//|<!--) Installed by heimdall-setup \(([0-9a-f]{12})\)\..*\n?", re.MULTILINE)
_WORDS = "Installed by heimdall-setup ({}). Once you edit it, setup leaves it alone."


def stamped(text: str, is_markdown: bool = False, comment: str = "#") -> str:
    text = text.rstrip("\n") + ("\n\n" if is_markdown else "\n")
    words = _WORDS.format(_digest(text))
    return text + (f"<!-- {words} -->\n" if is_markdown else f"{comment} {words}\n")


def is_untouched(text: str) -> bool:
    stamp = STAMP.search(text)
    return stamp is not None and stamp[1] == _digest(text[: stamp.start()] + text[stamp.end() :])


def write_file(draft: Draft, text: str) -> str | None:
    # A link to nowhere may have come with a clone, and name any file.
    is_free = draft.text is None and not os.path.islink(draft.path)
    if not is_free and not is_untouched(draft.text or ""):
        return "is yours, or you changed it; it was left as it is"
    if draft.text is None or _digest(draft.text) != _digest(text):
        draft.text, draft.is_ours = text, True
    return None


def remove_file(draft: Draft) -> str | None:
    if draft.text is None or not STAMP.search(draft.text):
        return None
    if not is_untouched(draft.text):
        return "was changed after it was installed; it was kept"
    if os.path.islink(draft.path):
        return "is now a link of yours; it and its target were kept"
    draft.text, draft.is_ours = None, True
    return None


def _digest(text: str) -> str:
    """Git and editors change line ends and BOMs, which is no edit."""
    plain = text.removeprefix(BOM).replace("\r\n", "\n").rstrip()
    return hashlib.sha256(plain.encode("utf-8", "surrogateescape")).hexdigest()[:12]
