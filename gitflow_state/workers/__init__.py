"""Launches workers: runners, envelopes, contracts and the sandbox."""
