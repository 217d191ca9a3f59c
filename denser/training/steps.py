"""One training step in stock Keras: the reference, for any backend."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import keras
import numpy as np

from denser.layers import OPTIMISERS
from denser.network import Part


class Step(NamedTuple):
    """One update of a model's weights, ready to be called again and again."""

    # (examples, targets, learning rate) -> (loss, accuracy) before the update
    take: Callable[[Any, np.ndarray, float], tuple[float, float]]
    state: list[Any]  # the optimiser's variables


def loss_name(model: keras.Model) -> str:
    return "mean_squared_error" if model.output_shape[-1] == 1 else "categorical_crossentropy"


def keras_step(model: keras.Model, learning: Part) -> Step:
    """A step that trains `model` with the optimiser of a network's `learning` unit."""
    optimiser = OPTIMISERS[learning.kind].build(keras, learning.properties)
    optimiser.exclude_from_weight_decay([w for w in model.trainable_weights if w.ndim < 2])
    trainer = keras.Model(model.inputs[0], model.outputs[0])  # `model` itself stays uncompiled
    trainer.compile(optimiser, loss_name(model), metrics=["categorical_accuracy"])
    optimiser.build(trainer.trainable_variables)

    # On PyTorch, dropout draws from a global generator, which no checkpoint holds. So that
    # generator is seeded for each step, from the training's seed and the step's number.
    torch = import_module("torch") if keras.backend.backend() == "torch" else None
    seed = torch.initial_seed() if torch else 0

    def take(x: Any, targets: np.ndarray, rate: float) -> tuple[float, float]:
        if torch:
            rng = np.random.default_rng([seed, int(optimiser.iterations.numpy())])
            torch.manual_seed(int(rng.integers(2**31)))
        optimiser.learning_rate = rate
        trainer.reset_metrics()
        loss, accuracy = trainer.train_on_batch(x, targets)
        return float(loss), float(accuracy)

    return Step(take, optimiser.variables)


def fastest_step(model: keras.Model, learning: Part, batch_size: int) -> Step:
    """As `keras_step`, for batches of `batch_size`, on the backend's fastest path."""
    if keras.backend.backend() == "tensorflow":
        from denser.training.fused import fused_step

        return fused_step(model, learning, batch_size)
    return keras_step(model, learning)
