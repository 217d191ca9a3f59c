"""Trying a trained model out."""

import keras
import numpy as np

from denser.data import Examples
from denser.layers.augmentation import mirrored
from denser.network import Network
from denser.training.batches import augmented, forward_batch_size
from denser.training.features import features_of
from denser.training.model import build_model, connect, load_weights, of_type, predict
from denser.training.stem import build_stem
from denser.training.tasks import Insight, Predict, Progress, Report


def network_for(task: Predict, examples: Examples) -> Network:
    return Network(task.phenotype, examples.split.x.shape[1:], examples.outputs)


def answers(task: Predict, examples: Examples, report: Report) -> np.ndarray:
    """The first copy is the example itself. Others are shifted and flipped as in its training."""
    network, x = network_for(task, examples), examples.split.x
    if network.stem:
        network, x = network.head, features_of(x, report)
    model, size = load_weights(build_model(network), task.weights), forward_batch_size(network)
    views, rng = network.views, np.random.default_rng(0)
    total = predict(model, x, size, lambda: report(Progress(0, 0)))
    if task.copies > 1 and [part.kind for part in views] == ["flip"]:  # the only other view
        return (total + predict(model, mirrored(x, views[0].properties), size)) / 2
    for copy in range(1, task.copies):
        report(Progress(copy / task.copies, 0))
        view, _ = augmented(x.astype(np.float32), total, views, rng)
        total = total + predict(model, view, size)
    return total / task.copies


def insights(task: Predict, examples: Examples) -> list[Insight]:
    """The filters of each convolution, and its output for the first of the examples.

    Of a pretrained stem, only the first convolution is shown.
    """
    network = network_for(task, examples)

    def insight(index: int, probe: keras.Model) -> Insight:
        filters = of_type(probe, keras.layers.Conv2D)[-1].get_weights()[0]
        [maps] = predict(probe, examples.split.x[:1], 1)
        return Insight(index, np.moveaxis(filters, -1, 0), np.moveaxis(maps, -1, 0))

    if network.stem:  # its head reads a vector, and so has no convolutions
        stem = build_stem(network.input_shape)
        return [insight(0, keras.Model(stem.inputs[0], of_type(stem, keras.layers.ReLU)[0].output))]
    inputs, tensors = connect(keras, network)
    load_weights(keras.Model(inputs, tensors[-1]), task.weights)
    return [
        insight(layer.index, keras.Model(inputs, tensor))
        for layer, tensor in zip(network.layers, tensors, strict=True)
        if layer.kind == "conv"
    ]
