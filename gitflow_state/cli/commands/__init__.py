"""One module a command, named as it is typed and exporting `command`.

Only the one that runs is imported.
"""
