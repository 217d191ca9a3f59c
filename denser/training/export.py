"""A model to hand on: stock Keras, from the data as the user has it to the answer."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from denser.data import Column, DataInfo
from denser.network import Network
from denser.training.model import build_model, load_weights


def finished_model(members: Sequence[tuple[str, bytes]], info: DataInfo) -> keras.Model:
    """Each member is a phenotype with its weights. Several give the mean of their outputs."""
    models = [
        load_weights(build_model(Network(phenotype, info.shape, info.outputs)), weights)
        for phenotype, weights in members
    ]
    if len(models) == 1 and not info.columns:
        return models[0]
    inputs, x = table_input(info.columns) if info.columns else [keras.Input(info.shape)] * 2
    outputs = [model(x) for model in models]
    return keras.Model(inputs, keras.layers.Average()(outputs) if models[1:] else outputs[0])


def table_input(columns: Sequence[Column]) -> tuple[Any, Any]:
    """A matrix for a table of numbers; for one with text, a dictionary of its columns."""
    if not any(column.categories for column in columns):
        matrix = keras.Input((len(columns),))
        return matrix, filled(matrix, [column.fill for column in columns])
    inputs, parts = {}, []
    for column in columns:
        name = column.name.replace("/", "|")  # the one sign that Keras refuses in a name
        dtype = "string" if column.categories else "float32"
        cells = inputs[column.name] = keras.Input((1,), dtype=dtype, name=name)
        if column.categories:
            parts.append(one_hot(cells, column))
        else:
            parts.append(filled(cells, [column.fill]))
    return inputs, keras.layers.Concatenate()(parts) if parts[1:] else parts[0]


def one_hot(cells: Any, column: Column) -> Any:
    """An input for any other value, and one for each category, however that is spelled."""
    words = [*column.categories, *dict(column.aliases)]
    x = keras.layers.StringLookup(vocabulary=words, output_mode="one_hot")(cells)
    if not column.aliases:
        return x
    places = [1 + column.categories.index(category) for _, category in column.aliases]
    merging = np.eye(column.width, dtype=np.float32)[[*range(column.width), *places]]
    return keras.ops.matmul(keras.ops.cast(x, "float32"), merging)


def filled(x: Any, fills: list[float]) -> Any:
    return keras.ops.where(keras.ops.isfinite(x), x, np.array(fills, np.float32))
