"""A user's own function in place of training."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from denser.data import Data, DataInfo, TrainingData
from denser.errors import DenserError
from denser.evaluation.direct import DirectEvaluator, NoScore, direction_of
from denser.network import Network
from denser.search.settings import SIZES
from denser.store.description import EvaluatorInfo
from denser.store.objective import Objective
from denser.training import Request
from denser.user_code import naming_the_line

UNNAMED = "score"  # the name of a bare number


class OwnFunction(NamedTuple):
    """What `register_evaluator` was given."""

    name: str
    function: Callable[..., Any]
    directions: Mapping[str, bool]  # for each score, whether higher is better
    shape: DataInfo | None  # its inputs and outputs; None if it uses the data of each run


class FunctionEvaluator(DirectEvaluator):
    """Calls a user's function for each network.

    Args:
        own: The registered function.
        data: The description of the run's data, or of the shapes that stand in for it.
        load: Gives that data, for a function that uses it.
        needed: The names of the scores that the run needs, beginning with the fitness.
    """

    def __init__(
        self,
        own: OwnFunction,
        data: DataInfo,
        load: Callable[[], Data] | None = None,
        needed: Sequence[str] = (),
    ) -> None:
        self.own, self.data, self.load = own, data, load or (lambda: Data.reload(data))
        self.needed = needed or [self.objective(None).name]
        self.info = EvaluatorInfo(
            kind="function", name=own.name, has_data=not own.shape, is_own_code=True
        )

    @cached_property
    def training_data(self) -> TrainingData:
        """The training and validation data. It does not include the test data."""
        return self.load().for_training()

    def objective(self, name: str | None) -> Objective:
        name = name or next(iter(self.own.directions))
        maximise = direction_of(name, self.own.directions)
        return Objective(name=name, maximise=maximise, is_share=False)

    def score_named(self, name: str) -> Objective:
        return Objective(name=name, is_share=False)  # `read` checks that the function returns it

    def scores(self, request: Request) -> dict[str, float]:
        network = Network(request.phenotype, self.data.shape, self.data.outputs)
        data = [self.training_data] if self.info.has_data else []
        with naming_the_line(f"evaluator {self.own.name}", self.own.function):
            try:
                answer = self.own.function(network, request.seed, *data)
            except NoScore as error:
                refusal = error
            else:
                return self.read(answer)
        raise refusal

    def read(self, answer: Any) -> dict[str, float]:
        """What the function returned, as named scores."""
        fitness = self.needed[0]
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
            if self.objective(first).maximise == self.objective(fitness).maximise:
                scores[fitness] = scores[first]
        if missing := [name for name in self.needed if name not in scores]:
            raise DenserError(
                f"The run needs a score called {missing[0]}, and it returned"
                f" {answer!r:.80}. Return that too, or name another: Run(..., fitness=...)."
            )
        return scores
