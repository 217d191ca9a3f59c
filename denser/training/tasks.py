"""What a worker is asked to do, and what it returns. Plain values, usable without Keras.

A task is called in the worker with its data and a `report` function. That function raises when
the task has been cancelled.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from denser.data import DataInfo, Examples
from denser.layers import (
    AUGMENTATIONS,
    LAYERS,
    Augmentation,
    LayerKind,
    own_layers,
)
from denser.layers.registry import SHIPPED, added_augmentations
from denser.training import backend


class Point(NamedTuple):
    """One point of a learning curve: means over the training batches since the last point."""

    epoch: float
    loss: float
    accuracy: float | None  # None in a regression
    validation: float | None = None  # the request's first metric, where it was measured


class Progress(NamedTuple):
    """How far a running task has come."""

    done: float  # from 0 to 1
    seconds_left: float
    curve: tuple[Point, ...] = ()
    checkpoint: bytes | None = None  # now and then: all that is needed to resume from here
    in_stem: bool = False  # whether it is still computing the features of a pretrained stem


Report = Callable[[Progress], None]


class WorkerLimits(NamedTuple):
    """The limits at which a worker is killed."""

    stall: float  # seconds without a report
    gigabytes: float  # of growth in its memory


@dataclass(frozen=True, kw_only=True)
class Task:
    """Something for a worker to do. Calling it with its data and a `report` function does it."""

    layers: tuple[LayerKind, ...] = field(default_factory=own_layers)  # the user's own layers
    augmentations: tuple[Augmentation, ...] = field(default_factory=added_augmentations)
    watch: WorkerLimits | None = None

    def __call__(self, data: Any, report: Report) -> Any:
        LAYERS.update((kind.name, kind) for kind in (*SHIPPED, *self.layers))
        AUGMENTATIONS.update((kind.name, kind) for kind in self.augmentations)
        with backend.on_device():
            return self.run(data, report)

    def run(self, data: Any, report: Report) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class Predict(Task):
    """The network's outputs for each example, averaged over `copies` augmented copies of it."""

    phenotype: str
    weights: bytes
    copies: int = 1

    def run(self, examples: Examples, report: Report) -> Any:
        from denser.training.inspection import answers

        return answers(self, examples, report)


@dataclass(frozen=True)
class StemFeatures(Task):
    """The pretrained stem's features for each of the examples."""

    def run(self, examples: Examples, report: Report) -> np.ndarray:
        from denser.training.features import features_of

        return features_of(examples.split.x, report)


class Insight(NamedTuple):
    """What a convolution has learned, and how it responds to one image."""

    layer: int
    filters: np.ndarray  # filter, height, width, input channel
    maps: np.ndarray  # filter, height, width


@dataclass(frozen=True)
class LookInside(Predict):
    """An `Insight` for each convolution, from the first of the examples."""

    def run(self, examples: Examples, report: Report) -> list[Insight]:
        from denser.training.inspection import insights

        return insights(self, examples)


@dataclass(frozen=True)
class ExportModel(Task):
    """One file for one or more trained networks, each a phenotype with its weights."""

    members: tuple[tuple[str, bytes], ...]
    info: DataInfo
    suffix: str = ".keras"

    def run(self, data: None, report: Report) -> bytes:
        from denser.training.model_files import model_file

        return model_file(self.members, self.info, self.suffix)


@dataclass(frozen=True)
class ExportSource(Task):
    """A Python program that builds the network in plain Keras."""

    phenotype: str
    info: DataInfo

    def run(self, data: None, report: Report) -> str:
        from denser.training.source import write_program

        return write_program(self.phenotype, self.info)
