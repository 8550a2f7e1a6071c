"""The store's tables, and its versions."""
