"""Reads and writes the state: one commit and one compare-and-swap a transition."""
