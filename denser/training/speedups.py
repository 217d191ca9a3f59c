"""Which ways of computing faster a training uses. That depends on its device and its length.

The thresholds for a GPU are estimates, which have not been measured.
"""

import math
from typing import NamedTuple

from denser.network import Network
from denser.training import backend
from denser.training.request import Request

# Compiling takes some seconds, so a training is called long only if it may reach both limits.
LONG_STEPS, LONG_SECONDS = 5_000, 60
# A smaller network spends most time on starting the GPU's operations, so 16 bits do not help.
# Compiling removes much of that overhead, which is why a long training has a lower threshold.
HALF_FROM_FLOPS, HALF_FROM_FLOPS_IF_LONG = 100e6, 10e6


class Speedups(NamedTuple):
    """How the steps of a training are computed. The weights and all predictions stay float32."""

    half: str = ""  # "bfloat16" or "float16", if the hidden layers compute with 16 bits
    coarse: bool = False  # on a CPU, large products alone are computed in bfloat16
    xla: bool = False  # TensorFlow's compiler XLA merges the operations of a step
    overlap: bool = False  # the CPU prepares the next batches while the GPU trains

    @property
    def names(self) -> list[str]:
        """The names of the speedups that can change a result. They are recorded with it."""
        precision = self.half or ("bfloat16" if self.coarse else "")
        return [name for name in (precision, "XLA" if self.xla else "") if name]


def choose_speedups(request: Request, network: Network, steps: float) -> Speedups:
    """Choose the speedups for a `request`, whose training may take at most so many `steps`."""
    machine = backend.current
    asked_for = (machine.half or "bfloat16") if request.mixed else ""
    offered = machine.half if request.mixed is None else ""
    if machine.device == "cpu":  # On a CPU, bfloat16 speeds up only the convolutions.
        has_convolutions = any(layer.kind == "conv" for layer in network.layers)
        return Speedups(asked_for, coarse=bool(offered) and has_convolutions)

    is_long = request.long
    if is_long is None:
        is_long = steps >= LONG_STEPS and (request.seconds or math.inf) >= LONG_SECONDS
    is_large = network.flops >= (HALF_FROM_FLOPS_IF_LONG if is_long else HALF_FROM_FLOPS)
    is_augmented = bool(network.phenotype.augmentations_for(network.input_shape))
    half = asked_for or (offered if is_large else "")
    return Speedups(half, xla=is_long, overlap=is_long or is_augmented)
