"""A user's own function in place of training."""

from collections.abc import Callable, Mapping
from typing import Any

from denser.errors import DenserError
from denser.evaluation.direct import DirectEvaluator, NoScore, direction_of, read_directions
from denser.evaluation.evaluator import without_data
from denser.layers import Shape
from denser.network import Network
from denser.search.settings import SIZES
from denser.store.description import Description, EvaluatorInfo
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.user_code import naming_the_line

UNNAMED = "score"  # the name of a bare number

Judge = Callable[[Network, int], Any]


class FunctionEvaluator(DirectEvaluator):
    """See `register_evaluator`."""

    def __init__(
        self, name: str, judge: Judge, input_shape: Shape, outputs: int, better: Mapping[str, str]
    ) -> None:
        self.judge, self.directions = judge, read_directions(better)
        self.info = EvaluatorInfo(kind="function", name=name)
        self.data = without_data(name, input_shape, outputs, f"{name}/{input_shape}/{outputs}")

    def objective(self, name: str | None) -> Objective:
        name = name or next(iter(self.directions))
        return Objective(name=name, maximise=direction_of(name, self.directions), is_share=False)

    def scores(self, description: Description, one: Individual, seed: int) -> dict[str, float]:
        network = one.network
        with naming_the_line(f"evaluator {self.info.name}", self.judge):
            try:
                answer = self.judge(network, seed)
            except NoScore as error:
                refusal = error
            else:
                return self.read(answer, description)
        raise refusal

    def read(self, answer: Any, description: Description) -> dict[str, float]:
        """What the function returned, as named scores."""
        fitness = description.objective.name
        named = dict(answer) if isinstance(answer, Mapping) else {fitness: answer}
        try:
            scores = {str(name): float(value) for name, value in named.items()}
        except (TypeError, ValueError):
            raise DenserError(
                f"It returned {answer!r:.80}. Return a number, or a dict of named numbers."
            ) from None
        if taken := [name for name in scores if name in SIZES]:
            raise DenserError(f"A score cannot be called {taken[0]}: denser counts those itself.")
        if fitness == UNNAMED and fitness not in scores and scores:
            first = next(iter(scores))  # a dict's first score is the fitness, unless one is named
            if direction_of(first, self.directions) == description.objective.maximise:
                scores[fitness] = scores[first]
        for objective in description.measured:
            if objective.name not in scores:
                raise DenserError(
                    f"The run needs a score called {objective.name}, and it returned"
                    f" {answer!r:.80}. Return that too, or name another: Run(..., fitness=...)."
                )
        return scores
