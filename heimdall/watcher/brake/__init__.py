"""The brake: when the growing jobs cannot all fit, it pauses some so that one can finish."""
