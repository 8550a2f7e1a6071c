"""What an install cannot be undone without: which files and folders it made, and how emptied places looked."""

import json
import os
from dataclasses import dataclass, field

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.errors import HeimdallError
from heimdall.base.files import read_bytes, write_atomically

FORMAT_VERSION = 1
_MAX_BYTES = 16 << 20


@dataclass
class Receipt:
    created: set[str] = field(default_factory=set)
    memos: dict[str, dict[str, str]] = field(default_factory=dict)


def receipt_path() -> str:
    return settings.home_path("setup.json")


def load_receipt() -> Receipt:
    """Entries are known by their own shape, so a lost receipt costs no more than an empty file left behind."""
    try:
        stored = fastjson.loads(read_bytes(receipt_path(), _MAX_BYTES))
        if stored["version"] > FORMAT_VERSION:
            raise HeimdallError(f"{receipt_path()} was written by a newer Heimdall; upgrade and run again")
        memos = {path: {name: str(text) for name, text in held.items()} for path, held in stored["memos"].items()}
        return Receipt(set(map(str, stored["created"])), memos)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return Receipt()


def save_receipt(receipt: Receipt) -> None:
    path = receipt_path()
    memos = {file: held for file, held in receipt.memos.items() if held}
    if receipt.created or memos:
        settings.make_private_folder()
        stored = {"version": FORMAT_VERSION, "created": sorted(receipt.created), "memos": memos}
        write_atomically(path, json.dumps(stored, indent=1).encode() + b"\n")
    elif os.path.exists(path):
        os.unlink(path)
