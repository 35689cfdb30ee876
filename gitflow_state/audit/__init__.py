"""Whether a record may be believed: its consistency, its proofs and its signatures."""
