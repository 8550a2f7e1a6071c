"""Keeping prompts from leaving the machine with a commit, a package or an image."""
