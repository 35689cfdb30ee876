"""The controller: asks what is next, dispatches a worker, and records its contract."""
