"""A single neuron whose weights are genes, so that evolution sets them and nothing is trained.

A network of such neurons has one hidden layer, as in the first paper on DSGE (Assunção, Lourenço,
Machado and Ribeiro, GECCO 2017). Every neuron reads all inputs, and every output is a weighted sum
of the neurons:

    output[j] = sum over the neurons of  out[j] · act(w · inputs + b)

A neuron holds all the weights that enter it and leave it. An operator can therefore add, remove or
exchange a neuron without touching any other gene.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from denser.layers.dense import ACT, activate
from denser.layers.keys import Properties, Real, Reals
from denser.layers.kind import Cost, DoesNotFit, LayerKind, Shape
from denser.wording import counted

WEIGHT_KEYS = ("w", "b", "out")
LARGEST_WEIGHT = 100_000

FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tanh": np.tanh,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,  # equals 1 / (1 + e^-x), and cannot overflow
    "relu": lambda x: np.maximum(x, 0),
    "linear": lambda x: x,
}


def neuron_shape(shape: Shape, layer: Properties) -> Shape:
    """A neuron gives one number, and needs one weight for each number of its input."""
    if shape != (len(layer["w"]),):
        found = f"the network has {counted(shape[0], 'input')}"
        raise DoesNotFit(
            f"w has {counted(len(layer['w']), 'weight')}, but"
            f" {'the input is not a vector' if shape[1:] else found}",
            "have a neuron with the wrong number of weights",
            "w",
        )
    return (1,)


def build_neuron(keras: Any, x: Any, layer: Properties) -> Any:
    """The same neuron with random weights, for a training by gradient descent."""
    return activate(keras, keras.layers.Dense(1)(x), layer)


BOUNDS: dict[str, Any] = {"least": -LARGEST_WEIGHT, "most": LARGEST_WEIGHT}

NEURON = LayerKind(
    "neuron",
    "one hidden neuron, whose weights are evolved and not trained",
    (
        Reals("w", "one weight for each input of the network", required=True, **BOUNDS),
        Real("b", "the neuron's bias", 0.0, **BOUNDS),
        Reals("out", "one weight for each output of the network", required=True, **BOUNDS),
        replace(ACT, default="tanh", among=tuple(FUNCTIONS)),
    ),
    family="dense",
    shape=neuron_shape,
    # The weights in `out` are counted by the output layer.
    cost=lambda shape, layer: Cost(parameters=shape[0] + 1, flops=2 * shape[0], arrays=2),
    label=lambda layer: (f"neuron, {layer['act']}", ""),
    build=build_neuron,
)
