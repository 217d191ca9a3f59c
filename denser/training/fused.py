"""The same training step on TensorFlow's fused kernels. It trains the reference model's weights.

Keras spells each optimiser out in a dozen small operations for every weight. One kernel is
quicker to trace and to run, which is much of the cost of a small network.
"""

from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from denser.layers import Properties
from denser.network import Part
from denser.training.kernels import tuned
from denser.training.steps import Step, loss_name

EPSILON = 1e-7  # as in Keras's optimisers


def fused_step(model: keras.Model, learning: Part, batch_size: int) -> Step:
    options = learning.properties
    update, slots = UPDATES[learning.kind]
    weights = [weight.value for weight in model.trainable_weights]
    count = slots + options.get("amsgrad", False)
    states = [[tf.Variable(np.zeros(w.shape, np.float32)) for _ in range(count)] for w in weights]
    clock = tf.Variable(0.0)

    def graph(x: Any, targets: Any, rate: Any) -> Any:
        with tf.GradientTape() as tape:
            answers = model(x, training=True)
            loss = tf.reduce_mean(keras.losses.get(loss_name(model))(targets, answers))
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        time = clock.assign_add(1.0)
        with tf.control_dependencies(gradients):  # the kernels overwrite what these read
            for weight, gradient, state in zip(weights, gradients, states, strict=True):
                if options["weight_decay"] and weight.shape.rank > 1:
                    weight.assign(weight * (1 - rate * options["weight_decay"]), read_value=False)
                update(weight.handle, gradient, [s.handle for s in state], rate, time, options)
        right = tf.argmax(answers, -1) == tf.argmax(targets, -1)
        return tf.stack([loss, tf.reduce_mean(tf.cast(right, tf.float32))])

    with tuned(model):
        traced = tf.function(graph, autograph=False).get_concrete_function(
            tf.TensorSpec((batch_size, *model.input_shape[1:])),
            tf.TensorSpec((batch_size, model.output_shape[-1])),
            tf.TensorSpec(()),
        )

    def take(x: Any, targets: np.ndarray, rate: float) -> tuple[float, float]:
        loss, accuracy = traced(*map(tf.constant, (x, targets, np.float32(rate)))).numpy()
        return float(loss), float(accuracy)

    return Step(take, [clock, *(variable for state in states for variable in state)])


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
