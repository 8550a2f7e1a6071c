"""The agents' memory in SQLite."""
