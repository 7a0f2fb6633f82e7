"""A loss of real labels: its reading, its findings and their rules."""
