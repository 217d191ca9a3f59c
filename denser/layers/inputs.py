"""Layers that decide how a network reads its input. None of them has weights to train."""

import math
from typing import Any

import numpy as np

from denser.layers.keys import Choice, Properties, Real, Whole
from denser.layers.kind import Cost, LayerKind, Shape
from denser.layers.spatial import need_axes


def sequence_shape(shape: Shape, layer: Properties) -> Shape:
    need_axes(shape, 2)
    steps = shape[0 if layer["of"] == "rows" else 1]
    return steps, math.prod(shape) // steps


def build_sequence(keras: Any, x: Any, layer: Properties) -> Any:
    shape = sequence_shape(x.shape[1:], layer)
    if layer["of"] == "columns":
        x = keras.layers.Permute((2, 1, 3))(x)
    return keras.layers.Reshape(shape)(x)


def vector_shape(shape: Shape, layer: Properties) -> Shape:
    need_axes(shape, 0)
    return shape


def build_robust_scale(keras: Any, x: Any, layer: Properties) -> Any:
    """Clip smoothly: limit · tanh(x / limit) is close to x near zero, and never passes the limit.

    The model has already scaled `x` by the median and the quartiles (see `training/scaling.py`).
    """
    x = keras.layers.Activation("tanh")(keras.layers.Rescaling(1 / layer["limit"])(x))
    return keras.layers.Rescaling(layer["limit"])(x)


def embedded_shape(shape: Shape, layer: Properties) -> Shape:
    return (2 * layer["frequencies"] * vector_shape(shape, layer)[0],)


def build_embedding(keras: Any, x: Any, layer: Properties) -> Any:
    """Fourier features: turn each number x into sin(f·x) and cos(f·x), for several frequencies f.

    Dense layers learn smooth functions most easily. With these waves as inputs, they can also learn
    the sharp steps that decision trees find (Tancik et al., 2020; Gorishniy et al., 2022). A wave's
    amplitude is f^(-1/4), so that a network tries the slow waves first and overfits less.
    """
    count = layer["frequencies"]
    waves = np.tile(np.geomspace(1, layer["highest"], count), 2).reshape(-1, 1)
    phases = np.repeat([0, np.pi / 2], count).reshape(-1, 1)  # cos(x) = sin(x + π/2)
    x = keras.layers.RepeatVector(2 * count)(x)  # one row for each wave
    x = keras.ops.sin(keras.layers.Rescaling(waves.tolist(), phases.tolist())(x))
    return keras.layers.Flatten()(keras.layers.Rescaling((waves**-0.25).tolist())(x))


SEQUENCE = LayerKind(
    "to-sequence",
    "reads an image as a signal, so that layers for signals can follow",
    (Choice("of", "what becomes one step of the signal", "rows", among=("rows", "columns")),),
    family="plain",
    shape=sequence_shape,
    cost=lambda shape, layer: Cost(),
    label=lambda layer: (f"read as a sequence of {layer['of']}", ""),
    build=build_sequence,
    rank=3,
)

ROBUST_SCALE = LayerKind(
    "robust-scale",
    "as the first layer for a table: scales each column by its median and quartiles, and clips it",
    (Real("limit", "the largest size of a scaled value", 4.0, least=0.1),),
    family="regulariser",
    shape=vector_shape,
    cost=lambda shape, layer: Cost(flops=3 * shape[0]),
    label=lambda layer: ("robust scaling", f"clipped at ±{layer['limit']:g}"),
    build=build_robust_scale,
)

EMBEDDING = LayerKind(
    "numeric-embedding",
    "describes each number of a table's row by sines and cosines, which helps with sharp changes",
    (
        Whole("frequencies", "number of frequencies; each gives a sine and a cosine", 8),
        Real("highest", "the highest frequency; the lowest is 1", 50.0, least=1),
    ),
    family="plain",
    shape=embedded_shape,
    cost=lambda shape, layer: Cost(flops=4 * embedded_shape(shape, layer)[0]),
    label=lambda layer: (
        "numeric embedding",
        f"{2 * layer['frequencies']} waves · highest frequency {layer['highest']:.3g}",
    ),
    build=build_embedding,
)
