"""Each record in words, for gates, notes, `show` and pages. Standard library only."""
