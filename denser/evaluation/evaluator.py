"""What every evaluator offers: it takes requests, and returns their outcomes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

from denser.data import DataInfo
from denser.errors import DenserError
from denser.evaluation.defaults import default_grammar
from denser.grammar import Grammar
from denser.layers import Shape
from denser.store.description import EvaluatorInfo
from denser.store.objective import Objective
from denser.training import Outcome, Request
from denser.workers import Job


class Evaluator(ABC):
    """Answers one question: what are this network's scores, with this training budget and seed?

    An evaluator never sees a run's history, and only its `test` may use the test data.
    """

    info: EvaluatorInfo  # its name, and what it can do
    data: DataInfo  # the shape of the networks' inputs and outputs, and a fingerprint
    scores_skips = True  # whether it can score a network that has skip connections

    @abstractmethod
    def evaluate(
        self, requests: Sequence[Request], on_wait: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Request, Outcome]]:
        """Yield each of the `requests` with its outcome, in the order in which they finish.

        `on_wait` is called often in the meantime. It can raise an exception to stop the work.
        """

    @abstractmethod
    def objective(self, name: str | None) -> Objective:
        """The score of that name with its direction; for None, the usual fitness."""

    def score_named(self, name: str) -> Objective:
        """The score of that `name`, for an axis of an archive. It need not have a direction."""
        return self.objective(name)

    def test(self, phenotype: str) -> dict[str, float]:
        """The test scores of a network, if `info.tests_networks` is true."""
        raise NotImplementedError

    def default_grammar(self) -> Grammar:
        """The grammar for a run that is given none."""
        return Grammar.load(default_grammar(self.data))

    @property
    def jobs(self) -> dict[int, Job]:
        """The trainings that are under way, by the ids of their requests."""
        return {}

    def seconds_left(self) -> float | None:
        """A rough guess of the time that the present requests still need, if there is one."""
        return None


def without_data(name: str, input_shape: Shape, outputs: int, fingerprint: str) -> DataInfo:
    """What stands in for the data of a run that has none."""
    shape = tuple(input_shape) if isinstance(input_shape, tuple | list) else ()
    if not 1 <= len(shape) <= 3 or not all(isinstance(size, int) and size > 0 for size in shape):
        raise DenserError(
            f"input_shape cannot be {input_shape}. Give a shape, such as (32, 32, 3)."
        )
    if not isinstance(outputs, int) or not 1 <= outputs <= 100_000:
        raise DenserError(f"outputs cannot be {outputs}. Give the number of classes, or 1.")
    classes = tuple(map(str, range(outputs))) if outputs > 1 else ()
    return DataInfo(
        name=name,
        source=None,
        seed=0,
        shape=shape,
        classes=classes,
        sizes=(0, 0, 0),
        fingerprint=fingerprint,
    )
