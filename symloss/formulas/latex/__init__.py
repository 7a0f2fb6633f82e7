"""Rewrites LaTeX in the formula language, which is all that the kernel reads.

SymPy's parser does not serve for this. It cancels x/x, which changes a domain, and it guesses where
an argument ends: it takes ``\\log q - (1-y)`` for the logarithm of the difference.
"""
