"""Relations between two losses."""
