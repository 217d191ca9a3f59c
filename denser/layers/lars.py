"""The optimiser LARS (You, Gitman and Ginsburg, 2017), for large batches.

It is gradient descent with momentum, in which each kernel's step is in proportion to its own norm.
"""

from typing import Any

from denser.layers.keys import Properties


def bias_share(learning: Properties) -> float:
    """The learning rate of biases and normalisations, as a fraction of that of the kernels."""
    if learning["lr_biases"] is None or not learning["lr"]:
        return 1.0
    return learning["lr_biases"] / learning["lr"]


def trusted(ops: Any, kernel: Any, gradient: Any, learning: Properties) -> Any:
    """A kernel's gradient with its weight decay, at a norm of `trust` times the kernel's."""
    gradient = gradient + learning["weight_decay"] * kernel
    size, length = (ops.sqrt(ops.sum(ops.square(one))) for one in (kernel, gradient))
    return gradient * ops.where(size * length > 0, learning["trust"] * size / length, 1.0)


def build_lars(keras: Any, learning: Properties) -> Any:
    """As a Keras optimiser."""

    class Lars(keras.optimizers.Optimizer):
        def build(self, weights: list[Any]) -> None:
            super().build(weights)
            self.velocities = [self.add_variable_from_reference(w, "velocity") for w in weights]

        def update_step(self, gradient: Any, weight: Any, rate: Any) -> None:
            velocity = self.velocities[self._get_variable_index(weight)]
            if len(weight.shape) > 1:
                gradient = trusted(keras.ops, weight, gradient, learning)
            else:
                rate = rate * bias_share(learning)
            self.assign(velocity, learning["momentum"] * velocity + gradient)
            self.assign_sub(weight, rate * velocity)

    return Lars(learning_rate=learning["lr"])
