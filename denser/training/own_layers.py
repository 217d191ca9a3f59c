"""Checks the sizes that a user's layers state against the layers that Keras builds.

The limits, the budget and all reports rely on the stated sizes, so that they need no Keras.
"""

import math
from typing import Any

import keras

from denser.errors import DenserError
from denser.layers import Cost, LayerKind, Properties, Shape, own_layers
from denser.layers.registry import OWN
from denser.network import Network
from denser.wording import dimensions

FLOPS_TOLERANCE = 2  # a count of FLOPs is rough, but must be more than half of the true one


def check_own_layers(network: Network) -> None:
    """Raise a `DenserError` if a layer of the user's is not of the size that it states."""
    kinds = {kind.name: kind for kind in own_layers()}
    for layer in network.layers:
        if layer.family != OWN or not layer.shape:
            continue
        shape, stated = network.input_shape_of(layer), layer.cost
        real = measure(kinds[layer.kind], shape, layer.properties)
        what = f"On an input of {dimensions(shape)}, {layer.part}"
        if real.parameters != stated.parameters:
            raise DenserError(
                f"{what} has {real.parameters:,} trainable weights, and is registered with"
                f" {stated.parameters:,}. Register it again, with a function"
                " `parameters=lambda shape, layer: ...` that gives their number."
            )
        if real.flops and real.flops >= FLOPS_TOLERANCE * stated.flops:
            raise DenserError(
                f"{what} takes at least {real.flops:,} FLOPs, and is counted with {stated.flops:,}."
                " Register it again, with a function `flops=lambda shape, layer: ...` that gives"
                " their number. A multiply-add counts as two."
            )


def measure(kind: LayerKind, shape: Shape, properties: Properties) -> Cost:
    """Build one layer alone. Its weights are counted exactly, and its FLOPs from below."""
    inputs = keras.Input(shape)
    outputs = kind.build(keras, inputs, properties)
    if outputs is inputs:
        return Cost()
    model = keras.Model(inputs, outputs)
    parameters = sum(math.prod(weight.shape) for weight in model.trainable_weights)
    return Cost(parameters, sum(map(least_flops, model.layers)))


def least_flops(layer: Any) -> int:
    """Those of a Keras layer's kernels: a multiply-add for each weight, wherever it is applied."""
    layers = keras.layers
    weights = [w for w in layer.trainable_weights if len(w.shape) > 1 and w.name != "bias"]
    kernels = sum(math.prod(weight.shape) for weight in weights)
    if isinstance(layer, layers.RNN | layers.Bidirectional):
        places = keras.tree.flatten(layer.input)[0].shape[1:2]
    elif isinstance(layer, layers.Conv1DTranspose | layers.Conv2DTranspose):
        places = layer.input.shape[1:-1]
    elif isinstance(layer, layers.Dense) or (kernels and hasattr(layer, "kernel_size")):
        places = layer.output.shape[1:-1]
    else:
        return 0  # how often it uses its weights is unknown
    return 2 * kernels * math.prod(places)
