"""Transitions. A rule changes the records that it is given, or raises a refusal.

It touches neither Git nor a terminal, and no other code changes a stored record.
"""
