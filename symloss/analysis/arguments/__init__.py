"""Searches for short proofs to print. Each formula in one is an ordinary claim for the kernel."""
