"""Health checks, safe cleanup, a RAM gate and memory for coding agents on one machine."""

__version__ = "2.0.0"
