"""Runners, the sandbox, and the set-up of agent hosts."""
