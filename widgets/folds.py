"""Which blocks are folded in the graphs of one widget."""

from collections import defaultdict

from denser import Network
from denser.figures.network import Marks, members, working_paths
from denser.network import Layer
from denser.network.wiring import outermost

LONG = 24  # layers. A longer network begins with its blocks folded.
WIDE = 2  # paths side by side. A wider block does not fit into a card, and begins folded.


class Folds:
    """The blocks that the user has folded or unfolded.

    Networks with the same blocks fold alike, so changing a gene leaves the picture as it is.
    """

    def __init__(self) -> None:
        self.clicked: dict[int, set[int]] = defaultdict(set)  # by `structure`

    def toggle(self, structure: int, block: int) -> None:
        self.clicked[structure] ^= {block}

    def folded(self, network: Network, marks: Marks) -> set[int]:
        """The joins of the folded blocks. A block with a difference or an error begins open."""
        layers, notable = network.layers, {*marks, network.fault and network.fault.layer}
        chain = outermost(network.phenotype.layers, range(len(layers)))
        blocks = [layers[index] for index in chain if layers[index].is_join]
        large = [join for join in blocks if len(layers) > LONG or is_wide(network, join)]
        plain = {join.index for join in large if notable.isdisjoint(members(join))}
        return plain ^ self.clicked.get(structure(network), set())


def is_wide(network: Network, join: Layer) -> bool:
    """Whether a block, or a block inside it, has too many parallel paths for a card."""
    inside = (network.layers[index] for index in members(join))
    return any(one.is_join and len(working_paths(network, one)) > WIDE for one in inside)


def structure(network: Network) -> int:
    """A number that is equal for networks with the same blocks, and small enough for JavaScript."""
    return hash(tuple(part.paths for part in network.phenotype.layers)) % 2**50
