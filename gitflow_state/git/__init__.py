"""The only code that starts Git. Standard library only."""
