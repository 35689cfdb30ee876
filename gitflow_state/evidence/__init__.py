"""Measures a Task's change, and runs its checks."""
