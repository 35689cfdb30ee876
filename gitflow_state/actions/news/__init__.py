"""The steps of `sync`, `ci` and `task publish` that record what has happened on a remote."""
