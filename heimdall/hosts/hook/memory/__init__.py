"""The memory's handlers: what is stored, and what is told."""
