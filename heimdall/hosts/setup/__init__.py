"""Wiring Heimdall into agent hosts and shells: plan the edits, show them, carry them out, check them."""
