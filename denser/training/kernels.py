"""Quicker ways for TensorFlow to compute the same layers, on the same weights.

Keras spells batch normalisation out in a dozen small operations, each slow to trace and to run.
TensorFlow has one kernel for it, which on a CPU is only quick for channels in eights.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from denser.training import backend
from denser.training.model import of_type, setting


@contextmanager
def tuned(model: keras.Model) -> Iterator[None]:
    norms = of_type(model, keras.layers.BatchNormalization)
    overhanging = [conv for conv in of_type(model, keras.layers.Conv2D) if overhangs(conv)]
    with (
        setting(norms, "call", lambda layer: partial(normalise, layer)),
        setting(overhanging, "convolution_op", lambda layer: partial(convolve_padded, layer)),
    ):
        yield


def normalise(layer: Any, x: Any, training: bool = False, mask: None = None) -> Any:
    """A traced step leaves the moving statistics alone: `calibrate` sets them afterwards."""
    gamma, beta = layer.gamma.value, layer.beta.value
    if not training:
        scale = gamma * tf.math.rsqrt(layer.moving_variance.value + layer.epsilon)
        rows = as_rows(x) * across(scale, x)
        offset = across(beta - layer.moving_mean.value * scale, x)
        return tf.reshape(tf.nn.bias_add(rows, offset), x.shape)

    if x.shape[-1] % 8 and x.dtype == tf.float32 and backend.current.device == "cpu":
        y, mean, variance = normalise_rows(x, gamma, beta, layer.epsilon)
    else:
        image = tf.reshape(x, (x.shape[0], 1, -1, x.shape[-1]))
        y, mean, variance, *_ = tf.raw_ops.FusedBatchNormV3(
            x=image, scale=gamma, offset=beta, mean=[], variance=[], epsilon=layer.epsilon
        )
    if tf.executing_eagerly():
        for moving, new in ((layer.moving_mean, mean), (layer.moving_variance, variance)):
            moving.assign(moving.value * layer.momentum + new * (1 - layer.momentum))
    return tf.reshape(y, x.shape)


def as_rows(x: Any) -> Any:
    """One long row for each example. Broadcasting along a few channels would be slow."""
    return tf.reshape(x, (x.shape[0], -1))


def across(channels: Any, x: Any) -> Any:
    """A value for each channel, repeated to the length of a row of `x`."""
    return tf.tile(channels, [x.shape[1:-1].num_elements()])


def normalise_rows(x: Any, gamma: Any, beta: Any, epsilon: float) -> tuple[Any, Any, Any]:
    """The normalised rows, with the batch's mean and variance."""
    weights = tf.fill((1, x.shape[0]), 1 / x.shape[:-1].num_elements())

    def mean(rows: Any) -> Any:
        return tf.reduce_sum(tf.reshape(weights @ rows, (-1, x.shape[-1])), axis=0)

    rows = as_rows(x)
    centre = mean(rows)
    centred = tf.nn.bias_add(rows, across(-centre, x))
    variance = mean(tf.square(centred))
    scale = gamma * tf.math.rsqrt(variance + epsilon)
    return tf.nn.bias_add(centred * across(scale, x), across(beta, x)), centre, variance


def overhangs(conv: Any) -> bool:
    """oneDNN's gradient is a hundred times slower where the padding is half of the image."""
    sizes = zip(conv.kernel_size, conv.input.shape[1:3], strict=True)
    return conv.padding == "same" and any(window > size for window, size in sizes)


def convolve_padded(conv: Any, x: Any, kernel: Any) -> Any:
    padding = [(0, 0)]
    for size, window, step in zip(x.shape[1:3], conv.kernel_size, conv.strides, strict=True):
        total = max(window - (size % step or step), 0)
        padding.append((total // 2, total - total // 2))
    return tf.nn.conv2d(tf.pad(x, [*padding, (0, 0)]), kernel, conv.strides, "VALID")
