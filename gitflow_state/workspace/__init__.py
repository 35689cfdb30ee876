"""Checkouts, branches, worktrees, hook installation, and the one process runner."""
