"""Judges changes: may this be committed, pushed or merged? Standard library only."""
