"""The records, their hashes, and the plain words of a gate and a note. No I/O."""
