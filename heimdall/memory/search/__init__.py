"""Full-text search: SQLite finds the candidates, and Python ranks them."""
