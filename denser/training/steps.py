"""One training step in stock Keras: the reference, for any backend."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np

from denser.layers import OPTIMISERS
from denser.network import Part


class Step(NamedTuple):
    # (examples, targets, learning rate) -> (loss, accuracy) before the update
    take: Callable[[Any, np.ndarray, float], tuple[float, float]]
    state: list[Any]  # the optimiser's variables


def loss_name(model: keras.Model) -> str:
    return "mean_squared_error" if model.output_shape[-1] == 1 else "categorical_crossentropy"


def keras_step(model: keras.Model, learning: Part) -> Step:
    optimiser = OPTIMISERS[learning.kind].build(keras, learning.properties)
    optimiser.exclude_from_weight_decay([w for w in model.trainable_weights if w.ndim < 2])
    trainer = keras.Model(model.inputs[0], model.outputs[0])  # `model` itself stays uncompiled
    trainer.compile(optimiser, loss_name(model), metrics=["categorical_accuracy"])
    optimiser.build(trainer.trainable_variables)

    def take(x: Any, targets: np.ndarray, rate: float) -> tuple[float, float]:
        optimiser.learning_rate = rate
        trainer.reset_metrics()
        loss, accuracy = trainer.train_on_batch(x, targets)
        return float(loss), float(accuracy)

    return Step(take, optimiser.variables)


def fastest_step(model: keras.Model, learning: Part, batch_size: int) -> Step:
    if keras.backend.backend() == "tensorflow":
        from denser.training.fused import fused_step

        return fused_step(model, learning, batch_size)
    return keras_step(model, learning)
