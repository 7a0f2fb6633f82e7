"""From a loss to an account of it: SymPy's derivation, the search's theorems, mpmath's check."""
