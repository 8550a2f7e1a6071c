"""The RAM gate's handlers."""
