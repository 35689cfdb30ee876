"""Judges changes and reads the agenda. Standard library only, because hooks and `next` run it."""
