"""The Python API: one function a use case.

Each takes a `Context` and returns what `--json` prints.
"""
