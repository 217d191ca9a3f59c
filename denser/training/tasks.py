"""What a worker is asked to do, and what it returns. Plain values, usable without Keras.

A task is called in the worker with its data and a `report` function. That function raises when
the task has been cancelled.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from denser.data import DataInfo, Examples, TrainingData
from denser.layers import LAYERS, LayerKind, own_layers
from denser.layers.registry import SHIPPED
from denser.network import Network
from denser.network.limits import gigabytes_to_train
from denser.training import backend
from denser.training.metrics import Metric


class Point(NamedTuple):
    """One point of a learning curve: means over the training batches since the last point."""

    epoch: float
    loss: float
    accuracy: float | None  # None in a regression
    validation: float | None = None  # the task's first metric, where it was measured


class Progress(NamedTuple):
    """How far a running task has come."""

    done: float  # from 0 to 1
    seconds_left: float
    curve: tuple[Point, ...] = ()
    checkpoint: bytes | None = None  # now and then: all that is needed to resume from here


Report = Callable[[Progress], None]


@dataclass(frozen=True)
class Result:
    """The outcome of a training. A failure has a status and a reason, and no scores."""

    status: str  # ok, diverged, out-of-memory, timed-out or crashed
    reason: str = ""
    scores: tuple[float, ...] = ()  # on the validation split, one for each of the task's metrics
    curve: tuple[Point, ...] = ()
    seconds: float = 0.0
    device: str = ""
    model: bytes | None = None  # a .keras file
    pace: float = 0.0  # seconds for one training example, once under way
    answers: np.ndarray | None = field(default=None, compare=False)  # on the validation split
    kept_epoch: int | None = None  # the earlier epoch whose weights it went back to, if any
    fell_back: bool = False  # whether it is the result of the task's fallback
    refitted: bytes | None = None  # the model that was trained on the validation split too
    refit_epochs: float | None = None  # the epochs behind that model's weights

    @property
    def fitness(self) -> float | None:
        """The first of the scores, or None after a failure."""
        return self.scores[0] if self.scores else None


class WorkerLimits(NamedTuple):
    """The limits at which a worker is killed."""

    stall: float  # seconds without a report
    gigabytes: float  # of growth in its memory


class Demand(NamedTuple):
    """What a task asks of a machine, which decides when and where it runs."""

    flops: float = 0  # of its network, for one example
    gigabytes: float = 0

    @classmethod
    def of(cls, task: Any, data: Any) -> "Demand":
        """The demand of a `task` on this `data`. Only a training has one that counts."""
        if not isinstance(task, Train):
            return cls()
        return cls.of_network(Network(task.phenotype, data.shape, data.outputs))

    @classmethod
    def of_network(cls, network: Network) -> "Demand":
        """The demand of training this `network`."""
        return cls() if network.fault else cls(network.flops, gigabytes_to_train(network))


@dataclass(frozen=True, kw_only=True)
class Task:
    """Something for a worker to do. Calling it with its data and a `report` function does it."""

    layers: tuple[LayerKind, ...] = field(default_factory=own_layers)  # the user's own layers
    watch: WorkerLimits | None = None

    def __call__(self, data: Any, report: Report) -> Any:
        LAYERS.update((kind.name, kind) for kind in (*SHIPPED, *self.layers))
        with backend.on_device():
            return self.run(data, report)

    def run(self, data: Any, report: Report) -> Any:
        raise NotImplementedError


class Fallback(NamedTuple):
    """The search's own training, for a retraining that ends clearly worse than that did."""

    phenotype: str
    epochs: float
    worst: float  # the validation score that is worse than the search's only by chance


@dataclass(frozen=True)
class Train(Task):
    """Train a network on `TrainingData`, and give a `Result`."""

    phenotype: str
    seed: int
    epochs: float | None  # None: for as long as `seconds` allows
    seconds: float | None = None  # plan the schedule to end in this time
    since: float | None = None  # counted from this time.time(), or else from the training's start
    weights: bytes | None = None  # a .keras file to continue from
    metrics: tuple[Metric, ...] = ()  # none: accuracy, or RMSE
    keep: bool = False  # send the model back
    follow: bool = False  # validate after each epoch
    checkpoints: float | None = None  # seconds between them
    resume: bytes | None = None  # a checkpoint of this same task
    mixed: bool | None = None  # bfloat16 in the hidden layers; None: where it should pay
    balance: bool = False  # sample all classes equally often
    folds: int = 1  # with more, it is trained in each, on both splits together
    keep_best: bool = False  # go back to the best epoch, if the last is clearly worse
    fallback: Fallback | None = None
    refit: bool = False  # then train once more, on both splits together
    refit_weights: bytes | None = None  # a .keras file from which the refit continues

    def run(self, data: TrainingData, report: Report) -> Result:
        from denser.training.protocol import follow_protocol

        return follow_protocol(self, data, report)


@dataclass(frozen=True)
class Predict(Task):
    """The network's outputs for each example, averaged over `copies` augmented copies of it."""

    phenotype: str
    weights: bytes
    copies: int = 1

    def run(self, examples: Examples, report: Report) -> Any:
        from denser.training.inspection import answers

        return answers(self, examples, report)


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
