"""Agent hosts: their payloads, answers and settings files; the hook; setup."""
