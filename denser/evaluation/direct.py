"""Evaluators that run in this process, without workers, because they train nothing."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence

from denser.data import DataInfo
from denser.errors import DenserError
from denser.evaluation.evaluator import Evaluator
from denser.network import Network
from denser.network.weights import Weights
from denser.search.settings import SIZES
from denser.training import METRICS, Outcome, Request
from denser.wording import suggest

DIRECTIONS = {"higher": True, "lower": False}


class NoScore(Exception):
    """Raise `NoScore("the reason")` in your evaluator, for a network that it cannot score.

    The network is recorded as invalid, with that reason, and the search continues.
    """


class DirectEvaluator(Evaluator):
    """Scores one network after another."""

    @abstractmethod
    def scores(self, request: Request) -> Mapping[str, float]:
        """The named scores of the requested network. It may raise `NoScore`."""

    def evaluate(
        self, requests: Sequence[Request], on_wait: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Request, Outcome]]:
        for request in requests:
            on_wait()
            started = time.monotonic()
            try:
                status, reason, scores = "ok", "", self.scores(request)
            except NoScore as refusal:
                status, reason = "invalid", str(refusal) or f"{self.info} gave it no score."
                scores = {}
            yield request, Outcome(status, reason, scores, seconds=time.monotonic() - started)


def weights_of(phenotype: str, data: DataInfo) -> Weights:
    """The weights that a `phenotype` holds. Raises `NoScore` if it holds none."""
    network = Network(phenotype, data.shape, data.outputs)
    if not network.has_weights:
        raise NoScore("It has no layer:neuron, so its genes hold no weights.")
    return network.weights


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
