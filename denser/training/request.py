"""A request to evaluate one network, and its outcome. Both are plain values, and need no Keras.

A search, a retraining and the making of a landscape all send this same request.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from denser.data import TrainingData
from denser.network import Network
from denser.network.limits import gigabytes_to_train
from denser.training.measurements import Measurement
from denser.training.metrics import Metric
from denser.training.tasks import Point, Report, Task


class Donor(NamedTuple):
    """A trained parent, from which a new network inherits some of its starting weights."""

    phenotype: str
    weights: bytes  # a .keras file
    layers: Mapping[int, int]  # the index of a new layer -> that of its counterpart in the parent
    id: int = 0  # the parent's number in its run


class Fallback(NamedTuple):
    """The search's own training, for a retraining that ends clearly worse than that did."""

    phenotype: str
    epochs: float
    fitness: float  # that it reached in the search


@dataclass(frozen=True)
class Outcome:
    """The answer to a `Request`. A failure has a status and a reason, and no scores."""

    status: str  # ok, invalid, diverged, out-of-memory, timed-out or crashed
    reason: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)  # by name; the fitness is the first
    curve: tuple[Point, ...] = ()
    seconds: float = 0.0
    device: str = ""
    model: bytes | None = None  # a .keras file
    pace: float = 0.0  # seconds for one training example, once under way
    answers: np.ndarray | None = field(default=None, compare=False)  # on the validation split
    kept_epoch: int | None = None  # the earlier epoch whose weights it went back to, if any
    fell_back: bool = False  # whether it is the result of the request's fallback
    refitted: bytes | None = None  # the model that was trained on the validation split too
    refit_epochs: float | None = None  # the epochs behind that model's weights
    # The index of each layer that began with inherited weights -> the index of its donor
    inherited: Mapping[int, int] = field(default_factory=dict)

    @property
    def fitness(self) -> float | None:
        """The first of the scores, or None after a failure."""
        return next(iter(self.scores.values()), None)


@dataclass(frozen=True)
class Request(Task):
    """A network to evaluate, with its seed, its training budget and its starting weights.

    An evaluator that trains nothing reads only the phenotype and the seed. A worker calls the
    request with its `TrainingData`, which trains the network and returns an `Outcome`.
    """

    phenotype: str
    seed: int

    # The training budget
    epochs: float | None = None  # None: for as long as `seconds` allows
    seconds: float | None = None  # plan the schedule to end in this time
    since: float | None = None  # counted from this time.time(), or else from the training's start

    # The starting weights. Without any of these, they are random.
    weights: bytes | None = None  # a .keras file of this same network
    donors: tuple[Donor, ...] = ()  # other networks, which supply the weights of some layers
    resume: bytes | None = None  # a checkpoint of this same request

    # How to train
    mixed: bool | None = None  # 16 bits in the hidden layers; None: where it should pay
    long: bool | None = None  # on a GPU, whether compiling pays; None: judged by the budget
    balance: bool = False  # sample all classes equally often
    folds: int = 1  # with more, it is trained in each, on both splits together
    to_beat: float | None = None  # the folds end as soon as this fitness is out of reach
    keep_best: bool = False  # go back to the best epoch, if the last is clearly worse
    short_epochs: int | None = None  # also train this briefly, and keep the better model
    fallback: Fallback | None = None
    refit: bool = False  # then train once more, on both splits together
    refit_weights: bytes | None = None  # a .keras file from which the refit continues

    # What to send back
    metrics: tuple[Metric, ...] = ()  # none: accuracy, or RMSE
    measurements: tuple[Measurement, ...] = ()  # of the trained model; they join the scores
    keep: bool = False  # the trained model
    follow: bool = False  # the validation score after each epoch
    checkpoints: float | None = None  # a checkpoint, each time that so many seconds have passed

    id: int = 0  # the sender's own number for the request, such as the id of an individual

    def run(self, data: TrainingData, report: Report) -> Outcome:
        from denser.training.protocol import follow_protocol

        return follow_protocol(self, data, report)


class Demand(NamedTuple):
    """What a task asks of a machine, which decides when and where it runs."""

    flops: float = 0  # of its network's trained layers, for one example
    gigabytes: float = 0
    alone: bool = False  # whether it needs a whole GPU for itself

    @classmethod
    def of(cls, task: Any, data: Any) -> "Demand":
        """The demand of a `task` on this `data`. Only a training has one that counts."""
        if not isinstance(task, Request):
            return cls()
        return cls.of_network(Network(task.phenotype, data.shape, data.outputs))

    @classmethod
    def of_network(cls, network: Network) -> "Demand":
        """The demand of training this `network`."""
        return cls() if network.fault else cls(network.trained_flops, gigabytes_to_train(network))
