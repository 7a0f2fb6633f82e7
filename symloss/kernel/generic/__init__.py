"""Claims about unknown functions, sums of any length, integrals and limits."""
