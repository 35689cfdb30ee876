"""The records and their hashes. No I/O, and no prose for people."""
