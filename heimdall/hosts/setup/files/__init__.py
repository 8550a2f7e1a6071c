"""One editor for each kind of file that setup changes."""
