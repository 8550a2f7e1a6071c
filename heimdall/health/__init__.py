"""Grades, orphan and stray rules, and advice: pure functions of a snapshot."""
