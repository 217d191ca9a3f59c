"""What a worker is asked to do, and what it answers. Plain values, usable without Keras.

A task is called in the worker with its data and a `report` function. That function raises when
the task has been cancelled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from denser.data import Examples, TrainingData


class Point(NamedTuple):
    """One point of a learning curve: means over the training batches since the last point."""

    epoch: float
    loss: float
    accuracy: float
    validation_accuracy: float | None = None


class Progress(NamedTuple):
    done: float  # from 0 to 1
    seconds_left: float
    curve: tuple[Point, ...] = ()


Report = Callable[[Progress], None]


@dataclass(frozen=True)
class Result:
    """The outcome of a training. A failure has a status and a reason, and no accuracy."""

    status: str  # ok, invalid, too-large, diverged, out-of-memory or crashed
    reason: str = ""
    accuracy: float | None = None  # on the validation split
    curve: tuple[Point, ...] = ()
    seconds: float = 0.0
    device: str = ""
    model: bytes | None = None  # a .keras file


@dataclass(frozen=True)
class Train:
    phenotype: str
    seed: int
    epochs: int | None  # None: for as long as `seconds` allows
    seconds: float | None = None  # plan the schedule to end in this time
    since: float | None = None  # counted from this time.time(), or else from the training's start
    weights: bytes | None = None  # a .keras file to go on from
    keep: bool = False  # validate after each epoch, and send the model back

    def __call__(self, data: TrainingData, report: Report) -> Result:
        from denser.training.loop import train

        return train(self, data, report)


@dataclass(frozen=True)
class Predict:
    """Each class's probability for each example."""

    phenotype: str
    weights: bytes

    def __call__(self, examples: Examples, report: Report) -> np.ndarray:
        from denser.training.inspection import probabilities

        return probabilities(self, examples)


class Insight(NamedTuple):
    """What a convolution has learned, and how it answers one image."""

    layer: int
    filters: np.ndarray  # filter, height, width, input channel
    maps: np.ndarray  # filter, height, width


@dataclass(frozen=True)
class LookInside(Predict):
    def __call__(self, examples: Examples, report: Report) -> list[Insight]:  # type: ignore[override]
        from denser.training.inspection import insights

        return insights(self, examples)
