"""Waiting for memory: tickets, their ledger, what each holds, whose turn it is, and admission."""
