"""Reads the answer of `next` from the stored agenda. Standard library only."""
