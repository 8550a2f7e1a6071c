"""The one failure that planning recovers from."""


class CannotEdit(Exception):
    """A file cannot be changed without risk of loss. The message says why, as a clause that follows its name."""
