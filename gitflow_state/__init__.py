"""Plans, approvals, evidence and reviews in Git. The Python API is `gitflow_state.actions`."""

__version__ = "0.2.0"
