"""Pauses that the user asks for in the live view."""
