"""Reads the loss that PyTorch, JAX or NumPy code computes, as a formula.

Nothing here is trusted: a lift is tested against the original, and verdicts are about the formula.
"""
