"""The faults that a user can mend."""

import math


class DenserError(Exception):
    """Says what was expected, what arrived and what to do. Shown without a traceback."""


class UnusableCheckpoint(DenserError):
    """A training cannot go on from it here. It may still be sound on another backend."""


class Stopped(DenserError):
    """The work was cancelled before it gave a result."""


def limit(name: str, value: float | None) -> float | None:
    """The `value` of a limit such as `minutes`, which must be None or above 0."""
    if value is not None and not 0 < value < math.inf:
        raise DenserError(f"{name} must be above 0, not {value}.")
    return value
