"""Running a network whose genes hold its weights. This needs only NumPy."""

from collections.abc import Sequence

import numpy as np

from denser.layers import Properties
from denser.layers.neuron import FUNCTIONS


class Weights:
    """The weights of a network's `neurons` as matrices. Call it with inputs to get the outputs."""

    def __init__(self, neurons: Sequence[Properties]) -> None:
        # Neurons with the same activation function are computed together, which is faster.
        self.groups = []
        for name, function in FUNCTIONS.items():
            if group := [neuron for neuron in neurons if neuron["act"] == name]:
                w, b, out = (np.array([one[key] for one in group]) for key in ("w", "b", "out"))
                self.groups.append((function, w.T, b, out))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """The outputs for one example `x`, or for a matrix with one example in each row."""
        return np.asarray(sum(act(x @ w + b) @ out for act, w, b, out in self.groups))
