"""The faults that a user can mend."""


class DenserError(Exception):
    """Says what was expected, what arrived and what to do. Shown without a traceback."""


class UnusableCheckpoint(DenserError):
    """A training cannot go on from it here. It may still be sound on another backend."""


class Stopped(DenserError):
    """The work was cancelled before it gave a result."""
