"""Entities and the facts that join them."""
