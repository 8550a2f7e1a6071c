"""Errors that a session got past, each with its fix."""
