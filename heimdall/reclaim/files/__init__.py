"""Planners for single files: stale ones, pidfiles and retired versions."""
