"""Binary losses: their pieces, their minimisers, and the meaning of each property."""
