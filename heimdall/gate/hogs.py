"""Only a waiter from before an upgrade asks for this module."""

import heimdall.gate.first_layout  # noqa: F401
