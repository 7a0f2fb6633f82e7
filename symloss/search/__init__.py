"""Finds proofs, counterexamples and parameter regions. Nothing here is trusted."""
