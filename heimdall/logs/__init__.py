"""The audit log and debug diagnostics."""
