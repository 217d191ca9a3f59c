"""One training step in stock Keras: the reference, for any backend."""

from collections.abc import Callable

import keras
import numpy as np

from denser.layers import OPTIMISERS
from denser.network import Part

# (examples, target probabilities, learning rate) -> (loss, accuracy) before the update
Step = Callable[[np.ndarray, np.ndarray, float], tuple[float, float]]


def keras_step(model: keras.Model, learning: Part) -> Step:
    optimiser = OPTIMISERS[learning.kind].build(keras, learning.properties)
    optimiser.exclude_from_weight_decay([w for w in model.trainable_weights if w.ndim < 2])
    trainer = keras.Model(model.inputs[0], model.outputs[0])  # `model` itself stays uncompiled
    trainer.compile(optimiser, "categorical_crossentropy", metrics=["accuracy"])

    def step(x: np.ndarray, targets: np.ndarray, rate: float) -> tuple[float, float]:
        optimiser.learning_rate = rate
        trainer.reset_metrics()
        loss, accuracy = trainer.train_on_batch(x, targets)
        return float(loss), float(accuracy)

    return step


def fastest_step(model: keras.Model, learning: Part, batch_size: int) -> Step:
    if keras.backend.backend() == "tensorflow":
        from denser.training.fused import fused_step

        return fused_step(model, learning, batch_size)
    return keras_step(model, learning)
