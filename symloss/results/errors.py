"""What an analysis can raise, besides errors in its input."""

from symloss.kernel.errors import SymlossError


class Contradiction(SymlossError):
    """The cross-check has found a point at which a proved result is false: a bug in symloss."""


class Undecided(SymlossError):
    """A verdict that is neither proved nor refuted was used as true or false."""


class NoPosteriorMap(SymlossError):
    """The optimum is proved not to rise strictly with the posterior, and no map was found."""
