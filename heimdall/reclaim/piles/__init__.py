"""What agents pile up, for `--deep`: finding it, sizing it, and judging whether it may go. Nothing here deletes."""
