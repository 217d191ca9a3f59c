"""The evaluator for evolved weights on a table: a network is scored as it is, without training."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from denser.data import Data, DataInfo, Split
from denser.errors import DenserError
from denser.evaluation.defaults import grammar_of_neurons
from denser.evaluation.direct import DirectEvaluator, weights_of
from denser.grammar import Grammar
from denser.search.candidate import LOSS
from denser.store.description import EvaluatorInfo
from denser.store.objective import Objective
from denser.training import Request, find_metric
from denser.training.scaling import centre_and_spread

WEIGHTS = "weights"


class WeightsEvaluator(DirectEvaluator):
    """Scores the weights in a network's genes on the training data.

    Evolution takes the place of gradient descent here, so it learns from the same examples.

    Args:
        data: The description of the data.
        load: Gives that data.
        needed: The names of the metrics that the run needs. By default, the usual fitness.
    """

    info = EvaluatorInfo(kind="evaluator", name=WEIGHTS, has_data=True, uses_weights=True)

    def __init__(
        self, data: DataInfo, load: Callable[[], Data] | None = None, needed: Sequence[str] = ()
    ) -> None:
        if len(data.shape) > 1:
            raise DenserError(f"Weights can be evolved only for a table, and not for {data}.")
        self.data, self.load = data, load or (lambda: Data.reload(data))
        names = [*(needed or [self.objective(None).name])]
        names += [LOSS] if data.classes else []  # The loss settles ties.
        self.metrics = [find_metric(name, data.outputs) for name in dict.fromkeys(names)]

    def default_grammar(self) -> Grammar:
        return grammar_of_neurons(self.data)

    def objective(self, name: str | None) -> Objective:
        return Objective.of(find_metric(name, self.data.outputs))

    def scores(self, request: Request) -> dict[str, float]:
        return self.scores_on(self.load().train, request.phenotype)

    def test(self, phenotype: str) -> dict[str, float]:
        return self.scores_on(self.load().test, phenotype)

    @cached_property
    def scales(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The mean and the standard deviation of the training inputs, and of the targets."""
        train = self.load().train
        return [centre_and_spread(values, robust=False) for values in (train.x, train.y)]

    def scores_on(self, examples: Split, phenotype: str) -> dict[str, float]:
        """A network's scores. As in a training, it sees and predicts standardised numbers."""
        from scipy.special import softmax

        (x_mean, x_spread), (y_mean, y_spread) = self.scales
        inputs = (examples.x - x_mean) / np.where(x_spread, x_spread, np.inf)
        outputs = weights_of(phenotype, self.data)(inputs)
        answers = softmax(outputs, axis=1) if self.data.classes else y_mean + y_spread * outputs
        return {metric.name: metric(examples.y, answers) for metric in self.metrics}
