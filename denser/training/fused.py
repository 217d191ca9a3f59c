"""The same training steps on TensorFlow's fused kernels. They train the reference model's weights.

A small network's time goes into overhead, so there are two savings. Keras spells each optimiser out
in a dozen small operations for every weight, where one kernel is quicker to trace and to run. And
several steps run in one call from Python.
"""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from denser.network import Part
from denser.training.kernels import tuned, unchanged
from denser.training.model import setting
from denser.training.speedups import Speedups
from denser.training.steps import Steps
from denser.training.updates import UPDATES, Update

FIRST_SCALE, LARGEST_SCALE, STEPS_TO_DOUBLE = 2.0**15, 2.0**24, 2000  # see `LossScale`


def fused_steps(model: keras.Model, learning: Part, batch_size: int, speedups: Speedups) -> Steps:
    """Steps that train `model` with the optimiser of a `learning` unit, and these `speedups`."""
    apply, count = UPDATES[learning.kind]
    count += learning.properties.get("amsgrad", False)
    weights = [weight.value for weight in model.trainable_weights]
    states = [[tf.Variable(np.zeros(w.shape, np.float32)) for _ in range(count)] for w in weights]
    clock = tf.Variable(0.0)
    softmax = [model.layers[-1]] if model.output_shape[-1] > 1 else []

    scaling = LossScale() if speedups.half == "float16" else None

    def descend(gradients: list[Any], rate: Any) -> None:
        update = Update(learning.properties, rate, clock.assign_add(1.0), speedups.coarse)
        with tf.control_dependencies(gradients):  # the kernels overwrite what these read
            for weight, gradient, state in zip(weights, gradients, states, strict=True):
                update.decay(weight)
                apply(update, weight, gradient, state)

    def step(x: Any, targets: Any, rate: Any) -> Any:
        with tf.GradientTape() as tape, setting(softmax, "call", lambda layer: unchanged):
            outputs = model(x, training=True)
        losses, slopes = (cross_entropy if softmax else squared_error)(outputs, targets)
        if scaling:
            scaled = tape.gradient(outputs, weights, slopes / batch_size * scaling.factor, "zero")
            scaling.apply(scaled, lambda gradients: descend(gradients, rate))
        else:
            descend(tape.gradient(outputs, weights, slopes / batch_size, "zero"), rate)
        right = tf.cast(tf.argmax(outputs, -1) == tf.argmax(targets, -1), tf.float32)
        return tf.reduce_mean(tf.stack([losses, right]), axis=1)

    if speedups.xla:  # XLA needs fixed shapes, so it compiles one step, and not the loop.
        step = tf.function(step, jit_compile=True, autograph=False)

    def steps(x: Any, targets: Any, rates: Any) -> Any:
        def next_step(n: Any, results: Any) -> tuple[Any, Any]:
            batch = (tf.raw_ops.Gather(params=one, indices=n) for one in (x, targets, rates))
            return n + 1, results.write(n, step(*batch))

        last = tf.size(rates)
        start = 0, tf.TensorArray(tf.float32, last, element_shape=[2])
        _, results = tf.while_loop(lambda n, _: n < last, next_step, start, parallel_iterations=1)
        return results.stack()

    with tuned(model, speedups.coarse):
        traced = tf.function(steps, autograph=False).get_concrete_function(
            tf.TensorSpec((None, batch_size, *model.input_shape[1:])),
            tf.TensorSpec((None, batch_size, model.output_shape[-1])),
            tf.TensorSpec((None,)),
        )

    def take(x: np.ndarray, targets: np.ndarray, rates: list[float]) -> list[tuple[float, float]]:
        results = traced(*map(tf.convert_to_tensor, (x, targets, np.array(rates, np.float32))))
        return [(loss, accuracy) for loss, accuracy in results.numpy().tolist()]

    return Steps(take, [clock, *(variable for state in states for variable in state)])


class LossScale:
    """A factor on the loss, without which small gradients would round to zero in float16.

    The factor grows slowly. If it makes a gradient overflow, it is halved, and the step is skipped.
    """

    def __init__(self) -> None:
        self.factor = tf.Variable(FIRST_SCALE)

    def apply(self, scaled: list[Any], descend: Callable[[list[Any]], None]) -> None:
        """Call `descend` with the true gradients, if all the `scaled` ones are finite."""
        factor, gradients = self.factor.read_value(), [one / self.factor for one in scaled]
        are_finite = tf.reduce_all([tf.reduce_all(tf.math.is_finite(one)) for one in scaled])
        tf.cond(are_finite, lambda: descend(gradients), lambda: None)
        grown = tf.minimum(factor * 2 ** (1 / STEPS_TO_DOUBLE), LARGEST_SCALE)
        self.factor.assign(tf.where(are_finite, grown, factor / 2))


# Each loss gives its value for each example, and its slope with respect to the outputs.


def cross_entropy(logits: Any, targets: Any) -> tuple[Any, Any]:
    return tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=logits, labels=targets)


def squared_error(outputs: Any, targets: Any) -> tuple[Any, Any]:
    errors = outputs - targets
    return tf.square(errors[:, 0]), 2 * errors
