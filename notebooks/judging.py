"""How a check works: it prints a tick for a right answer, and a hint for any other.

A check does not stop the notebook, so the rest of a lesson can be read before an exercise is done.
"""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper
from numbers import Real
from typing import Any

from denser import DenserError
from denser.studies.grading import NOT_BEGUN, NOT_YET, RIGHT
from denser.user_code import users_line

verdicts: list[bool] = []  # whether each check so far has passed

FindHint = Callable[..., str | None]


class ExerciseNotDone(Exception):
    """Stops a cell that needs the result of an earlier exercise."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


class Check:
    """The check of one exercise.

    Args:
        find_hint: Gets the answer and any further arguments. Returns None if the answer is right,
            and a hint otherwise.
        wanted: What an answer looks like, in words, such as "one number".
        kind: The type of an answer, as for `isinstance`.
    """

    def __init__(self, find_hint: FindHint, wanted: str, kind: Any) -> None:
        self.find_hint, self.wanted, self.kind = find_hint, wanted, kind
        update_wrapper(self, find_hint)

    def __call__(self, answer: Any, *given: Any) -> None:
        """Print whether the `answer` is right, with a hint if it is not."""
        hint = self.hint(answer, *given)
        verdicts.append(not hint)
        print(f"{NOT_YET} {hint}" if hint else RIGHT)

    def require(self, answer: Any, *given: Any) -> None:
        """Stop the cell unless the `answer` is right. This guards a step that cannot be undone."""
        if self.hint(answer, *given):
            raise ExerciseNotDone(
                "This cell has done nothing, because it needs the answer to an exercise above.\n"
                "Work on that exercise until it says “✓ Right”, and then run this cell again."
            )

    def hint(self, answer: Any, *given: Any) -> str | None:
        """The hint for this `answer`, or None if the answer is right."""
        if answer is ... or has_dots(answer):
            return NOT_BEGUN
        if not isinstance(answer, self.kind):
            return f"The answer should be {self.wanted}."
        try:
            return self.find_hint(answer, *given)
        except DenserError as error:
            return str(error)


def has_dots(answer: Any) -> bool:
    """Whether the `answer` is a function that still has dots in place of a line or a condition."""
    with suppress(TypeError, OSError):  # It is not a function, or its source is unknown.
        return bool(re.search(r"^ +(if )?\.\.\.(:|\s)", inspect.getsource(answer), re.MULTILINE))
    return False


def exercise(wanted: str = "one number", kind: Any = Real) -> Callable[[FindHint], Check]:
    """Turn a function that finds a hint into a `Check`."""
    return partial(Check, wanted=wanted, kind=kind)


def call(function: Callable, *arguments: Any, returns: Any, wanted: str) -> Any:
    """Call a student's `function`, and return its result.

    Raises:
        DenserError: If the function raises an error, which is quoted with the student's line. Also
            if the result is not of the type `returns`, which `wanted` describes in words.
    """
    try:
        result = function(*arguments)
    except Exception as error:
        # The first frame of the traceback is this function, which is not the student's.
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        place = users_line(error, function)
        raise DenserError(
            f"Your function raised an error{place}\n{type(error).__name__}: {error}"
        ) from error
    if result is ...:
        raise DenserError(NOT_BEGUN)
    if not isinstance(result, returns):
        raise DenserError(f"Your function should return {wanted}, but it returned {result!r:.60}.")
    return result


def near(answer: float, expected: float, within: float = 0.002) -> bool:
    """Whether the `answer` is close to a fraction. It may also be given as a percentage."""
    return any(abs(value - expected) <= within for value in (answer, answer / 100))
