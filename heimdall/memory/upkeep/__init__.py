"""Checking, pruning and forgetting."""
