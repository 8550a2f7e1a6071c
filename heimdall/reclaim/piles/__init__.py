"""Sizing what agents pile up, for `--deep`. It only measures and suggests."""
