"""Takes a text out of the state's history, in a way that every clone can repeat and so check."""
