"""The interface through which a search gets the scores of its networks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from denser.data import DataInfo
from denser.errors import DenserError
from denser.evaluation.defaults import default_grammar
from denser.genotype import stream
from denser.grammar import Grammar
from denser.layers import Shape
from denser.search import Settings
from denser.store.description import Description, EvaluatorInfo
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.workers import Job


class Assignment(NamedTuple):
    """An evaluation that still has to be done."""

    individual: Individual
    effort: int  # how many training budgets it will have had afterwards
    start: Individual | None  # whose weights it starts from


class Evaluator(ABC):
    """Answers one question: what are this network's named scores, at this budget and seed?"""

    info: EvaluatorInfo
    data: DataInfo  # the shape of the networks' inputs and outputs, and a fingerprint
    noisy = True  # whether another seed can give a network other scores
    scores_skips = True  # whether it can score a network that has skip connections

    @abstractmethod
    def objective(self, name: str | None) -> Objective:
        """The score of that name with its direction; for None, the usual fitness."""

    @abstractmethod
    def evaluate(
        self, history: History, due: Sequence[Assignment], interrupted: Callable[[], bool]
    ) -> bool:
        """Record a result for each assignment in `due`. False if it was `interrupted` first."""

    def default_grammar(self) -> Grammar:
        """The grammar for a run that is given none."""
        return Grammar.load(default_grammar(self.data))

    def require_ready(self, history: History) -> None:
        """Raise a `DenserError` unless new scores would mean what the stored ones do."""
        if turned := self.turned_objectives(history.description):
            raise DenserError(
                f"This run cannot resume, since {turned[0]}. Register it as it was, use another"
                " folder, or continue in a branch: run.branch()."
            )

    def turned_objectives(self, description: Description) -> list[str]:
        """A sentence for each score that has been registered again with the other direction."""
        better = {True: "higher", False: "lower"}
        return [
            f"{old.name} was better when {better[old.maximise]},"
            f" and is now better when {better[not old.maximise]}"
            for old in description.measured
            if self.objective(old.name).maximise != old.maximise
        ]

    @property
    def jobs(self) -> dict[int, Job]:
        """The trainings that are under way, by their individuals' ids."""
        return {}

    def seconds_left(self) -> float | None:
        """A rough guess for the generation, if there is one."""
        return None


def seed_for(settings: Settings, one: Individual, attempt: int) -> int:
    """The seed of an individual's first evaluation, or of a later one."""
    return stream(settings.seed, one.generation, one.position, "train", attempt).getrandbits(31)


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
