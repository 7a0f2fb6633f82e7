"""The search for proofs of generic claims."""
