"""Training steps in stock Keras: the reference, for any backend."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import keras
import numpy as np

from denser.layers import OPTIMISERS
from denser.network import Part
from denser.training.speedups import Speedups

PLAIN = Speedups()


class Steps(NamedTuple):
    """Updates of a model's weights, ready to be called again and again."""

    # Given examples, targets and a learning rate for each of some steps, it takes them in turn.
    # It returns the loss and the accuracy that each batch had before its update.
    take: Callable[[np.ndarray, np.ndarray, list[float]], list[tuple[float, float]]]
    state: list[Any]  # the optimiser's variables
    speedups: Speedups = PLAIN


def keras_steps(model: keras.Model, learning: Part, speedups: Speedups = PLAIN) -> Steps:
    """Steps that train `model` with the optimiser of a network's `learning` unit."""
    optimiser = OPTIMISERS[learning.kind].build(keras, learning.properties)
    optimiser.exclude_from_weight_decay([w for w in model.trainable_weights if w.ndim < 2])
    trainer = keras.Model(model.inputs[0], model.outputs[0])  # `model` itself stays uncompiled
    loss = "mean_squared_error" if model.output_shape[-1] == 1 else "categorical_crossentropy"
    # Small gradients would round to zero in float16, so the loss is scaled up.
    scales = speedups.half == "float16"
    wrapped = keras.optimizers.LossScaleOptimizer(optimiser) if scales else optimiser
    trainer.compile(wrapped, loss, metrics=["categorical_accuracy"])
    wrapped.build(trainer.trainable_variables)

    # On PyTorch, dropout draws from a global generator, which no checkpoint holds. So that
    # generator is seeded for each step, from the training's seed and the step's number.
    torch = import_module("torch") if keras.backend.backend() == "torch" else None
    seed = torch.initial_seed() if torch else 0

    def step(x: Any, targets: np.ndarray, rate: float) -> tuple[float, float]:
        if torch:
            rng = np.random.default_rng([seed, int(optimiser.iterations.numpy())])
            torch.manual_seed(int(rng.integers(2**31)))
        optimiser.learning_rate = rate
        trainer.reset_metrics()
        loss, accuracy = trainer.train_on_batch(x, targets)
        return float(loss), float(accuracy)

    return Steps(lambda *batches: list(map(step, *batches)), optimiser.variables)


def fastest_steps(
    model: keras.Model, learning: Part, batch_size: int, speedups: Speedups = PLAIN
) -> Steps:
    """As `keras_steps`, for batches of `batch_size`, on the backend's fastest path."""
    if keras.backend.backend() == "tensorflow":
        from denser.training.fused import fused_steps

        return fused_steps(model, learning, batch_size, speedups)
    return keras_steps(model, learning, speedups)
