"""Trying a trained model out."""

import keras
import numpy as np

from denser.data import Examples
from denser.network import Network
from denser.training.model import (
    build_layers,
    build_model,
    forward_batch_size,
    load_weights,
    predict,
)
from denser.training.tasks import Insight, Predict


def network_for(task: Predict, examples: Examples) -> Network:
    return Network(task.phenotype, examples.split.x.shape[1:], examples.classes)


def probabilities(task: Predict, examples: Examples) -> np.ndarray:
    network = network_for(task, examples)
    model = load_weights(build_model(network), task.weights)
    return predict(model, examples.split.x, forward_batch_size(network))


def insights(task: Predict, examples: Examples) -> list[Insight]:
    """The filters of each convolution, and its output for the first of the examples."""
    network = network_for(task, examples)
    model, tensors = build_layers(network, None)
    load_weights(model, task.weights)
    found = []
    for layer, tensor in zip(network.layers, tensors, strict=True):
        if layer.kind == "conv":
            probe = keras.Model(model.inputs[0], tensor)
            conv = [part for part in probe.layers if isinstance(part, keras.layers.Conv2D)][-1]
            maps = predict(probe, examples.split.x[:1], 1)[0]
            filters = conv.get_weights()[0]
            found.append(
                Insight(layer.index, np.moveaxis(filters, -1, 0), np.moveaxis(maps, -1, 0))
            )
    return found
