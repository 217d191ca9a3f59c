"""Evaluators that run in this process, without workers: a user's function, or a landscape."""

import json
import math
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence

from denser.errors import DenserError
from denser.evaluation.evaluator import Assignment, Evaluator, seed_for
from denser.search.settings import SIZES
from denser.store.description import Description
from denser.store.history import History
from denser.store.individual import Evaluation, Individual
from denser.training import METRICS
from denser.wording import suggest

DIRECTIONS = {"higher": True, "lower": False}


class NoScore(Exception):
    """Raise `NoScore("the reason")` in your evaluator, for a network that it cannot score.

    The network is recorded as invalid, with that reason, and the search continues.
    """


class DirectEvaluator(Evaluator):
    """Scores one network after another."""

    @abstractmethod
    def scores(self, description: Description, one: Individual, seed: int) -> dict[str, float]:
        """Its named scores, with those of the fitness and the objectives among them."""

    def evaluate(
        self, history: History, due: Sequence[Assignment], interrupted: Callable[[], bool]
    ) -> bool:
        settings = history.description.settings
        for one, effort, _ in due:
            if interrupted():
                return False
            seed = seed_for(settings, one, len(one.evaluations))
            history.record([self.evaluation(history.description, one, seed, effort)])
        return True

    def evaluation(
        self, description: Description, one: Individual, seed: int, effort: int = 1
    ) -> Evaluation:
        started = time.monotonic()
        status, reason, scores = "ok", "", {}
        try:
            scores = self.scores(description, one, seed)
        except NoScore as refusal:
            status, reason = "invalid", str(refusal) or f"{self.info} gave it no score."
        needed = [objective.name for objective in description.measured]
        if scores and (broken := [name for name in needed if not math.isfinite(scores[name])]):
            status, reason, scores = "diverged", f"Its {broken[0]} is {scores[broken[0]]}.", {}
        return Evaluation(
            one.id,
            status,
            reason,
            fitness=scores.get(description.objective.name),
            budget=json.dumps({"effort": effort}),
            seed=seed,
            seconds=round(time.monotonic() - started, 3),
            scores=json.dumps({name: v for name, v in scores.items() if math.isfinite(v)}),
        )


def read_directions(better: Mapping[str, str]) -> dict[str, bool]:
    """For each score's name, whether higher is better."""
    for name, direction in better.items():
        if name in SIZES:
            raise DenserError(f"A score cannot be called {name}: denser counts those itself.")
        if direction not in DIRECTIONS:
            raise DenserError(f'better takes "higher" or "lower" for {name}, not {direction!r}.')
    return {name: DIRECTIONS[direction] for name, direction in better.items()}


def direction_of(name: str, declared: Mapping[str, bool]) -> bool:
    """Whether higher is better. Only for the name of a metric does that go without saying."""
    if name in declared:
        return declared[name]
    if name in METRICS:
        return METRICS[name].maximise
    raise DenserError(
        f"Is a higher {name} better, or a lower? Say so where the evaluator is made:"
        f' better={{"{name}": "higher"}}, or "lower".'
        + (f" {suggest(name, known)}" if (known := set(declared) - {"score"}) else "")
    )
