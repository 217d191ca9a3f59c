"""Which blocks of branches are folded, in the graphs of one widget."""

from collections import defaultdict

from denser import Network
from denser.figures.network import Marks, members
from denser.network.wiring import outermost

LONG = 24  # layers. A longer network begins with its blocks folded.


class Folds:
    """Networks with the same branches fold alike, so a changed gene leaves the picture as it is."""

    def __init__(self) -> None:
        self.clicked: dict[int, set[int]] = defaultdict(set)  # by `structure`

    def toggle(self, structure: int, block: int) -> None:
        self.clicked[structure] ^= {block}

    def folded(self, network: Network, marks: Marks) -> set[int]:
        """At first, a block with a difference or a fault in it is open."""
        layers, notable = network.layers, {*marks, network.fault and network.fault.layer}
        chain = outermost(network.phenotype.layers, range(len(layers))) if layers[LONG:] else []
        plain = {n for n in chain if layers[n].is_join and notable.isdisjoint(members(layers[n]))}
        return plain ^ self.clicked.get(structure(network), set())


def structure(network: Network) -> int:
    """Equal for networks whose branches lie alike. It is small enough for JavaScript."""
    return hash(tuple(part.paths for part in network.phenotype.layers)) % 2**50
