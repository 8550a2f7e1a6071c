"""Telling the agent, the user and the record what has happened."""
