"""A memory folder's index: its limits, its links and the notes that they point to."""
