"""Keeps Markdown memory notes well-formed and indexed."""
