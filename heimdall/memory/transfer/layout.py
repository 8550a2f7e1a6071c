"""The export format's kinds of line, whose keys are the columns that the models define."""

from typing import Any

from heimdall.memory.schema import models

FORMAT_VERSION = 1

Row = dict[str, Any]

# In an order in which each kind refers only to those before it.
TABLES = {
    "session": models.TABLES["sessions"],
    "interaction": models.TABLES["interactions"],
    "insight": models.TABLES["insights"],
    "entity": models.TABLES["entities"],
    "relationship": models.TABLES["relationships"],
    "preference": models.TABLES["user_preferences"],
    "core": models.TABLES["core_notes"],
}
COLUMNS = {kind: [column.name for column in table.columns] for kind, table in TABLES.items()}
ID_COLUMNS = {
    kind: table.autoincrement_column.name for kind, table in TABLES.items() if table.autoincrement_column is not None
}
TIMES = frozenset(("timestamp", "start_time", "end_time", "updated_at", "retired_at"))
# What Heimdall's own tables add to a kind of line.
EXTRAS: dict[str, dict[str, type]] = {
    "insight": {"retired_at": str, "superseded_by": int},
    "preference": {"interaction_id": int},
    "relationship": {"sources": list},
}
