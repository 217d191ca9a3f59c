"""What makes a check: it prints a hint or a tick, and never stops a notebook."""

from collections.abc import Callable
from functools import wraps
from numbers import Real
from traceback import walk_tb
from typing import Any

from denser import DenserError

NOT_BEGUN = "Put your answer in place of the dots."

verdicts: list[bool] = []  # of all checks so far


def exercise(wanted: str = "one number", kind: type = Real) -> Callable:
    """Makes a check of a function that finds a hint, or none, for an answer of this kind.

    An exercise that is not done yet never stops a notebook.
    """
    wrong_kind = f"The answer should be {wanted}."

    def judge(find_hint: Callable[..., str | None], answer: Any, *given: Any) -> str | None:
        if answer is ...:
            return NOT_BEGUN
        try:
            return find_hint(answer, *given) if isinstance(answer, kind) else wrong_kind
        except DenserError as error:
            return str(error)
        except Exception as error:
            *_, (frame, _) = walk_tb(error.__traceback__)
            is_hers = frame.f_code is getattr(answer, "__code__", None)
            return (
                f"Your function failed. {type(error).__name__}: {error}" if is_hers else wrong_kind
            )

    def as_check(find_hint: Callable[..., str | None]) -> Callable[..., None]:
        @wraps(find_hint)
        def check(answer: Any, *given: Any) -> None:
            hint = judge(find_hint, answer, *given)
            verdicts.append(not hint)
            print(f"Not yet. {hint}" if hint else "✓ Right.")

        return check

    return as_check


def near(answer: float, expected: float, within: float = 0.002) -> bool:
    """A share may be given in percent."""
    return any(abs(value - expected) <= within for value in (answer, answer / 100))
