"""Each optimiser's update of one weight, on TensorFlow's fused kernels."""

from functools import partial
from typing import Any

import keras
import tensorflow as tf

from denser.layers import Properties, lars, muon

EPSILON = 1e-7  # as in Keras's optimisers


class Update:
    """One step's update, while it is traced. What all weights have in common is computed once.

    Args:
        learning: The keys of the learning unit.
        rate: The learning rate of this step.
        time: The step's number, from 1.
        coarse: Whether large products are computed in bfloat16.
    """

    def __init__(self, learning: Properties, rate: Any, time: Any, coarse: bool) -> None:
        self.learning, self.rate, self.coarse = learning, rate, coarse
        decoupled = learning["weight_decay"] and "trust" not in learning  # LARS has its own
        self.shrinkage = rate * learning["weight_decay"] if decoupled else None
        if "beta1" in learning:
            beta1, beta2 = tf.constant(learning["beta1"]), tf.constant(learning["beta2"])
            self.for_adam = {
                "lr": rate,
                "beta1": beta1,
                "beta2": beta2,
                "beta1_power": beta1**time,
                "beta2_power": beta2**time,
                "epsilon": tf.constant(EPSILON),
            }

    def decay(self, weight: Any) -> None:
        if self.shrinkage is not None and weight.shape.rank > 1:
            subtract(weight, self.shrinkage, weight)

    def descend(self, weight: Any, gradient: Any, state: list[Any]) -> None:
        tf.raw_ops.ResourceApplyKerasMomentum(
            var=weight.handle,
            accum=state[0].handle,
            lr=self.rate,
            grad=gradient,
            momentum=self.learning["momentum"],
            use_nesterov=self.learning["nesterov"],
        )

    def adam(self, weight: Any, gradient: Any, state: list[Any]) -> None:
        kernel = tf.raw_ops.ResourceApplyAdam
        if self.learning.get("amsgrad"):
            kernel = partial(tf.raw_ops.ResourceApplyAdamWithAmsgrad, vhat=state[2].handle)
        mean, square = state[0].handle, state[1].handle
        kernel(var=weight.handle, m=mean, v=square, grad=gradient, **self.for_adam)

    def rmsprop(self, weight: Any, gradient: Any, state: list[Any]) -> None:
        tf.raw_ops.ResourceApplyRMSProp(
            var=weight.handle,
            ms=state[0].handle,
            mom=state[1].handle,
            lr=self.rate,
            rho=self.learning["rho"],
            momentum=0.0,
            epsilon=EPSILON,
            grad=gradient,
        )

    def lars(self, weight: Any, gradient: Any, state: list[Any]) -> None:
        rate, learning = self.rate, self.learning
        if weight.shape.rank > 1:
            gradient = lars.trusted(keras.ops, weight.read_value(), gradient, learning)
        else:
            rate *= lars.bias_share(learning)
        tf.raw_ops.ResourceApplyMomentum(
            var=weight.handle,
            accum=state[0].handle,
            lr=rate,
            grad=gradient,
            momentum=learning["momentum"],
        )

    def muon(self, weight: Any, gradient: Any, state: list[Any]) -> None:
        if not muon.is_convolution_kernel(weight):
            return self.adam(weight, gradient, state)
        momentum = self.learning["momentum"]
        direction = gradient + momentum * state[0].assign(momentum * state[0] + gradient)
        matrix = tf.reshape(direction, (-1, weight.shape[-1]))
        matrix *= 1 / (tf.sqrt(2 * tf.nn.l2_loss(matrix)) + muon.EPSILON)
        identity = tf.eye(weight.shape[-1]) * muon.A
        if self.coarse:
            matrix, identity = tf.cast(matrix, tf.bfloat16), tf.cast(identity, tf.bfloat16)
        for _ in range(muon.ROUNDS):
            gram = tf.matmul(matrix, matrix, transpose_a=True)
            matrix @= identity + muon.B * gram + muon.C * (gram @ gram)
        step = tf.reshape(tf.cast(matrix, tf.float32), weight.shape)
        subtract(weight, self.rate * muon.step_scale(*matrix.shape), step)


def subtract(weight: Any, factor: Any, step: Any) -> None:
    """weight -= factor × step, in one operation."""
    tf.raw_ops.ResourceApplyGradientDescent(var=weight.handle, alpha=factor, delta=step)


# Each optimiser's update, and how many states it keeps for a weight.
UPDATES = {
    "gradient-descent": (Update.descend, 1),
    "adam": (Update.adam, 2),
    "adamw": (Update.adam, 2),
    "muon": (Update.muon, 2),
    "lars": (Update.lars, 1),
    "rmsprop": (Update.rmsprop, 2),
}
