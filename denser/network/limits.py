"""The size limits, checked before any memory is taken."""

from dataclasses import dataclass

from denser.network.network import Fault, Network
from denser.wording import spelled

# Float32 weights with their gradients and two optimiser states. A layer's output exists before
# and after its normalisation and activation, and has a gradient.
BYTES_PER_PARAMETER = 16
BYTES_PER_ACTIVATION = 16


@dataclass(frozen=True)
class Limits:
    max_parameters: int = 50_000_000
    max_flops: int | None = None
    max_gigabytes: float = 4.0

    def check(self, network: Network) -> Fault | None:
        """The reason not to train `network`, if there is one."""
        if network.fault:
            return network.fault
        layers = network.layers

        def too_large(size: str, limit: str, cause: str, shares: list[int]) -> Fault:
            worst = layers[shares.index(max(shares))]
            reason = (
                f"Too large: {size}, and the limit is {limit}."
                f" Layer {worst.index + 1} ({worst.kind}) has the largest share."
            )
            return Fault("too-large", reason, cause, worst.index)

        if network.parameters > self.max_parameters:
            return too_large(
                f"{spelled(network.parameters)} weights",
                f"{spelled(self.max_parameters)} (max_parameters)",
                "have too many weights",
                [layer.cost.parameters for layer in layers],
            )
        if self.max_flops and network.flops > self.max_flops:
            return too_large(
                f"{spelled(network.flops)} FLOPs an example",
                f"{spelled(self.max_flops)} (max_flops)",
                "need too many FLOPs",
                [layer.cost.flops for layer in layers],
            )
        batch = network.phenotype.learning.properties["batch_size"]
        memory = BYTES_PER_PARAMETER * network.parameters
        memory += BYTES_PER_ACTIVATION * batch * network.activations
        if memory > self.max_gigabytes * 1e9:
            return too_large(
                f"about {memory / 1e9:,.1f} GB to train in batches of {batch}",
                f"{self.max_gigabytes:g} GB (max_gigabytes)",
                "need too much memory",
                [layer.cost.flops for layer in layers],
            )
        return None
