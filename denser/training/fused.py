"""The same training step on TensorFlow's fused kernels. It trains the reference model's weights.

Keras spells batch normalisation and each optimiser out in a dozen small operations. One kernel
for each is quicker to trace and to run, which is most of the cost of a small network.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from denser.layers import Properties
from denser.network import Part
from denser.training.steps import Step

EPSILON = 1e-7  # as in Keras's optimisers


def fused_step(model: keras.Model, learning: Part, batch_size: int) -> Step:
    options = learning.properties
    update, slots = UPDATES[learning.kind]
    weights = [weight.value for weight in model.trainable_weights]
    count = slots + options.get("amsgrad", False)
    states = [[tf.Variable(tf.zeros_like(w)) for _ in range(count)] for w in weights]
    clock = tf.Variable(0.0)

    def graph(x: Any, targets: Any, rate: Any) -> Any:
        with tf.GradientTape() as tape:
            answers = model(x, training=True)
            loss = tf.reduce_mean(keras.ops.categorical_crossentropy(targets, answers))
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        time = clock.assign_add(1.0)
        with tf.control_dependencies(gradients):  # the kernels overwrite what these read
            for weight, gradient, state in zip(weights, gradients, states, strict=True):
                if options["weight_decay"] and weight.shape.rank > 1:
                    weight.assign(weight * (1 - rate * options["weight_decay"]), read_value=False)
                update(weight.handle, gradient, [s.handle for s in state], rate, time, options)
        right = tf.argmax(answers, -1) == tf.argmax(targets, -1)
        return tf.stack([loss, tf.reduce_mean(tf.cast(right, tf.float32))])

    with fused_batch_norm(model):
        traced = tf.function(graph, autograph=False).get_concrete_function(
            tf.TensorSpec((batch_size, *model.input_shape[1:])),
            tf.TensorSpec((batch_size, model.output_shape[-1])),
            tf.TensorSpec(()),
        )

    def step(x: np.ndarray, targets: np.ndarray, rate: float) -> tuple[float, float]:
        loss, accuracy = traced(*map(tf.constant, (x, targets, np.float32(rate)))).numpy()
        return float(loss), float(accuracy)

    step.variables = states, clock  # type: ignore[attr-defined]  # a trace holds them only weakly
    return step


@contextmanager
def fused_batch_norm(model: keras.Model) -> Iterator[None]:
    """While tracing, normalise by the batch alone. `calibrate` sets the statistics afterwards."""
    norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    stock = [layer.call for layer in norms]
    for layer in norms:
        layer.call = partial(normalise, layer)
    try:
        yield
    finally:
        for layer, call in zip(norms, stock, strict=True):
            layer.call = call


def normalise(layer: Any, x: Any, training: bool = True, mask: None = None) -> Any:
    image = x if x.shape.rank == 4 else tf.reshape(x, (x.shape[0], 1, -1, x.shape[-1]))
    normalised = tf.raw_ops.FusedBatchNormV3(
        x=image,
        scale=layer.gamma.value,
        offset=layer.beta.value,
        mean=[],
        variance=[],
        epsilon=layer.epsilon,
    ).y
    return normalised if x.shape.rank == 4 else tf.reshape(normalised, x.shape)


def descend(weight: Any, grad: Any, state: list, rate: Any, time: Any, options: Properties) -> None:
    tf.raw_ops.ResourceApplyKerasMomentum(
        var=weight,
        accum=state[0],
        lr=rate,
        grad=grad,
        momentum=options["momentum"],
        use_nesterov=options["nesterov"],
    )


def adam(weight: Any, grad: Any, state: list, rate: Any, time: Any, options: Properties) -> None:
    kernel = tf.raw_ops.ResourceApplyAdam
    if options["amsgrad"]:
        kernel = partial(tf.raw_ops.ResourceApplyAdamWithAmsgrad, vhat=state[2])
    kernel(
        var=weight,
        m=state[0],
        v=state[1],
        beta1_power=options["beta1"] ** time,
        beta2_power=options["beta2"] ** time,
        lr=rate,
        beta1=options["beta1"],
        beta2=options["beta2"],
        epsilon=EPSILON,
        grad=grad,
    )


def rmsprop(weight: Any, grad: Any, state: list, rate: Any, time: Any, options: Properties) -> None:
    tf.raw_ops.ResourceApplyRMSProp(
        var=weight,
        ms=state[0],
        mom=state[1],
        lr=rate,
        rho=options["rho"],
        momentum=0.0,
        epsilon=EPSILON,
        grad=grad,
    )


# Each optimiser's update, and how many states it keeps for a weight.
UPDATES = {
    "gradient-descent": (descend, 1),
    "adam": (adam, 2),
    "adamw": (adam, 2),
    "rmsprop": (rmsprop, 2),
}
