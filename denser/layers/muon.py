"""The optimiser Muon (Keller Jordan and others, 2024), for convolutions.

A few directions dominate a kernel's gradient, so plain descent neglects the others. Muon gives all
directions a step of about the same length, and a network then needs far fewer steps. Keras's own
Muon leaves convolutions to Adam.
"""

import math
from typing import Any

from denser.layers.keys import Properties

# Each Newton-Schulz round maps a singular value s to a·s + b·s³ + c·s⁵, which drives it towards 1.
A, B, C = 3.4445, -4.775, 2.0315
ROUNDS = 3
STEP_SIZE = 0.2  # a weight's typical step as a fraction of the learning rate, similar to Adam's
EPSILON = 1e-7


def is_convolution_kernel(weight: Any) -> bool:
    """Muon trains these. Biases, batch normalisation and fc layers are left to Adam."""
    return len(weight.shape) > 2


def step_scale(rows: int, columns: int) -> float:
    """The factor that gives an orthogonal matrix of this shape entries of `STEP_SIZE`."""
    return STEP_SIZE * math.sqrt(max(rows, columns))


def orthogonalised(ops: Any, direction: Any) -> Any:
    """A kernel's `direction`, as a matrix with a column for each filter, made nearly orthogonal."""
    matrix = ops.reshape(direction, (-1, direction.shape[-1]))
    matrix = matrix / (ops.norm(matrix) + EPSILON)
    for _ in range(ROUNDS):
        gram = ops.transpose(matrix) @ matrix
        matrix = A * matrix + matrix @ (B * gram + C * gram @ gram)
    return ops.reshape(matrix, direction.shape) * step_scale(*matrix.shape)


def build_muon(keras: Any, learning: Properties) -> Any:
    """Adam, with another step for the kernels of convolutions."""
    momentum = learning["momentum"]

    class Muon(keras.optimizers.Optimizer):
        def build(self, weights: list[Any]) -> None:
            super().build(weights)
            self.means = [self.add_variable_from_reference(w, "mean") for w in weights]
            self.squares = [self.add_variable_from_reference(w, "square") for w in weights]

        def update_step(self, gradient: Any, weight: Any, rate: Any) -> None:
            index, ops = self._get_variable_index(weight), keras.ops
            mean, square = self.means[index], self.squares[index]
            if is_convolution_kernel(weight):
                self.assign(mean, momentum * mean + gradient)
                step = orthogonalised(ops, gradient + momentum * mean)  # Nesterov's look ahead
            else:
                beta1, beta2 = learning["beta1"], learning["beta2"]
                time = ops.cast(self.iterations + 1, "float32")
                self.assign(mean, beta1 * mean + (1 - beta1) * gradient)
                self.assign(square, beta2 * square + (1 - beta2) * gradient**2)
                unbiased = ops.sqrt(1 - ops.power(beta2, time)) / (1 - ops.power(beta1, time))
                step = unbiased * mean / (ops.sqrt(square) + EPSILON)
            self.assign_sub(weight, rate * step)

    return Muon(learning_rate=learning["lr"], weight_decay=learning["weight_decay"] or None)
