"""The record that a host keeps of each session."""
