"""Renderings of what actions return. Every value from a record passes through `inert`."""
