"""Methods for claims about polynomials. Each ends in the kernel's ordinary rules."""
