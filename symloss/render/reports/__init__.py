"""The report on each kind of result, for a terminal and for a notebook."""
