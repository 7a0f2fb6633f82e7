"""Code of any number of classes: it is traced on three groups, and read as a vector formula."""
