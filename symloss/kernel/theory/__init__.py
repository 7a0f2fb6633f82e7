"""Claims about unknown functions, sums, integrals and limits."""
