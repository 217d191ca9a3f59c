"""The errors that a user can fix."""

import math


class DenserError(Exception):
    """An error that you can fix. Its message says what is wrong, and what to do about it.

    The Lab and the commands show it without a traceback.
    """


class UnusableCheckpoint(DenserError):
    """A training cannot resume from this checkpoint here. It may work on another backend."""


class Stopped(DenserError):
    """The work was cancelled before it gave a result."""


def limit(name: str, value: float | None) -> float | None:
    """The `value` of a limit such as `minutes`, which must be None or above 0."""
    if value is not None and not 0 < value < math.inf:
        raise DenserError(f"{name} must be above 0, not {value}.")
    return value
