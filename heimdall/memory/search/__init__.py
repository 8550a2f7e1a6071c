"""Full-text search: SQLite finds the candidates, and Python ranks them.

`engine/` answers a query, and `related/` picks what a prompt is told unasked. The modules here serve both.
"""
