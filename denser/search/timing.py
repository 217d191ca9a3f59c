"""How long training takes. The budget, the recipes and every estimate use this one model.

A training costs a fixed time to set up, and then the same for each example.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

PACE = 80e9  # FLOPs a second, on one core of a laptop
SET_UP = 0.3  # seconds to build and trace a network
STEP_COST = 3  # learning from an example costs about three forward passes
OVERHEAD = 1e6  # what an example costs beside the arithmetic, counted as FLOPs


def seconds_per_example(flops: float) -> float:
    """On one laptop core, for a network of `flops`."""
    return (STEP_COST * flops + OVERHEAD) / PACE


def examples_in(seconds: float, flops: float) -> float:
    """How many examples a network of `flops` learns from in these `seconds` of one core."""
    return max(seconds - SET_UP, 0) / seconds_per_example(flops)


def flops_in(seconds: float, examples: float) -> float:
    """The size of a network that learns from so many `examples` in these `seconds` of one core."""
    return max(max(seconds - SET_UP, 0) * PACE / examples - OVERHEAD, 0) / STEP_COST


class Work(NamedTuple):
    """One training."""

    flops: float  # of its network, for one example
    examples: float  # that it learns from, over all its epochs
    validated: float = 0  # examples that it is only measured on
    most_seconds: float | None = None  # where the clock ends it
    folds: int = 1  # it is done once in each

    def seconds(self, slowness: float = 1) -> float:
        """On a worker that takes `slowness` times as long as a laptop core."""
        examples = self.examples + self.validated / STEP_COST
        seconds = slowness * self.folds * (SET_UP + examples * seconds_per_example(self.flops))
        return min(seconds, self.most_seconds or seconds)


def slowness_of(finished: Iterable[tuple[Work, float]]) -> float:
    """How many times as long as a laptop core some trainings took, each given with its seconds."""
    pairs = [(work.seconds(), seconds) for work, seconds in finished]
    return sum(real for _, real in pairs) / sum(model for model, _ in pairs) if pairs else 1


def side_by_side(seconds: Sequence[float], at_once: int) -> float:
    """The time for trainings of so many `seconds` each, with `at_once` workers."""
    return max(max(seconds, default=0), sum(seconds) / at_once)
