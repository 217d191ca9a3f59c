"""A model of how long a training takes. The budget, the recipes and all estimates use it.

A training costs some time to set up, and then the same time for each example:

    seconds = set-up + examples · cost of an example / PACE

Here `examples` counts every example again in each epoch. Costs are expressed in FLOPs, even where
the time goes into moving numbers and not into arithmetic. `benchmarks/time_model.py` checks them.
"""

import math
from typing import NamedTuple

from denser.network import Network

PACE = 80e9  # FLOPs per second, on one core of a recent laptop
FORWARD = 1 / 3  # a prediction costs about a third as much as learning from the example


class Speed(NamedTuple):
    """How many seconds one network needs."""

    set_up: float  # to be built and compiled
    per_example: float  # to learn from one example

    @classmethod
    def of(cls, network: Network) -> "Speed":
        """Estimate the speed of a `network` from its size."""
        # A layer of the user's own does not count its arrays. It probably has a kernel and a bias.
        costs = [layer.cost for layer in network.layers if layer.cost.parameters]
        arrays = sum(cost.arrays or 2 for cost in costs)
        # Each example has its own arithmetic, and its values are written to memory and read again.
        cost = (
            2.4 * network.flops + 290 * network.activations + 350 * math.prod(network.input_shape)
        )
        # The examples of a batch share one update of the weights.
        update = 5e6 + 3.4e6 * arrays + 40 * network.parameters
        if network.phenotype.learning.kind == "muon":
            update += muon_cost(network)
        cost += update / network.phenotype.learning["batch_size"]
        return cls(0.07 + 0.026 * arrays, cost / PACE)


def muon_cost(network: Network) -> float:
    """Muon orthogonalises each kernel, an m×n matrix, with about 20·m·n² FLOPs in each step."""
    layers = [layer for layer in network.layers if layer.kind in ("conv", "conv1d")]
    return sum(20 * layer.cost.parameters * layer["num-filters"] for layer in layers if layer.shape)


class Work(NamedTuple):
    """The amount of work in one training."""

    speed: Speed
    examples: float  # the training examples, summed over all epochs
    validated: float = 0  # the validation examples, which need only a forward pass
    most_seconds: float | None = None  # the time limit, if there is one
    folds: int = 1  # cross-validation repeats the training in each fold

    def seconds(self, slowness: float = 1) -> float:
        """Estimate the time on a worker that takes `slowness` times as long as a laptop core."""
        examples = self.examples + FORWARD * self.validated
        seconds = slowness * self.folds * (self.speed.set_up + examples * self.speed.per_example)
        return min(seconds, self.most_seconds or seconds)


# The limits on size are stated in FLOPs, which a user can check. So they assume a typical
# convolutional network, for which an example costs about STEP_COST · FLOPs + OVERHEAD.
SET_UP, STEP_COST, OVERHEAD = 0.3, 3, 1e6


def flops_in(seconds: float, examples: float) -> float:
    """The FLOPs of a typical network that learns from so many `examples` in so many `seconds`."""
    return max(max(seconds - SET_UP, 0) * PACE / examples - OVERHEAD, 0) / STEP_COST
