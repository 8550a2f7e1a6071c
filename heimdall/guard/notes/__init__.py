"""A memory note: where it is, its frontmatter, the rules for that, and repairs."""
