"""What is held so that a removal can be undone: reading it, and deciding what becomes of it."""
