"""Results as text, notebook output, LaTeX, plots and code."""
