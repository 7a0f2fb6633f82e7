"""What typed text means: its syntax tree, its term, and the statement that a spec makes."""
