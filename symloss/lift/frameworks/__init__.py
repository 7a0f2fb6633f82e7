"""A front end for each of PyTorch, JAX and NumPy."""
