"""Kinds of note on a loss that something else has to repeat."""


class Caveat(str):
    """A note that limits what the verdicts say of the user's code. Exported code repeats it."""
