"""What the tests and benchmarks share."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
