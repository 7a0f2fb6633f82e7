"""The exceptions that reach users."""


class SymlossError(Exception):
    """The base of every error that symloss raises on purpose."""


class InputError(SymlossError, ValueError):
    """A formula, range, option or file cannot be used as given."""


class Rejected(SymlossError):
    """The kernel does not accept a step, or the certificate that holds it."""


class TooBig(Rejected, InputError):
    """A computation would pass one of the kernel's limits on size."""
