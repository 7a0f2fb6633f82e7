"""Rules that certify the minimiser at one posterior, with interval arithmetic."""
