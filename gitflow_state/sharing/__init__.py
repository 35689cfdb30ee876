"""Remotes, checking and merging another clone's state, and landings."""
