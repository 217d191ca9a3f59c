"""The search space: a grammar's networks, on data of one shape, within the size limits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from denser.genotype import Gene, Genotype, Skip, Unit
from denser.grammar import Grammar, GrammarError
from denser.layers import Kind, Shape, own_kinds
from denser.network import Fault, Limits, Network
from denser.search.candidate import Candidate

MOST_DRAWS = 100
REASONS_KEPT = 3


class Outline(NamedTuple):
    """What the search needs to know of a network before it is trained."""

    phenotype: str
    layers: int
    parameters: int
    flops: int
    fault: Fault | None  # the reason not to train the network, if there is one


@dataclass(frozen=True)
class Space:
    """The search space: all the networks that a grammar can produce for a given data set.

    Args:
        grammar: The rules that describe the networks.
        input_shape: The shape of one example, such as (28, 28, 1).
        outputs: The number of classes, or 1 to predict a number.
        limits: The sizes above which a network is not trained.
    """

    grammar: Grammar
    input_shape: Shape
    outputs: int
    limits: Limits = field(default_factory=Limits)

    def network(self, genotype: Genotype) -> Network:
        """Decode a `genotype` into its network, with the shapes that follow from the data."""
        return Network.decode(self.grammar, genotype, self.input_shape, self.outputs)

    def outline(self, genotype: Genotype) -> Outline:
        """Return the phenotype, the sizes and the fault of a `genotype`.

        The result is cached, so equal genes are decoded only once.
        """
        genes = tuple(unit.genes for unit in genotype.units)
        return outline_of(self, genes, genotype.skips, own_kinds())

    def require_fit(self) -> None:
        """Raise a `GrammarError` if the grammar has layers that cannot work on this data."""
        found = self.grammar.check(self.input_shape, self.outputs)
        if any(diagnostic.severity == "error" for diagnostic in found):
            raise GrammarError(self.grammar.name, found)

    def fault(self, genotype: Genotype) -> Fault | None:
        """Return the reason not to train the network of a `genotype`, or None if there is none."""
        return self.outline(genotype).fault

    def first_valid(self, draw: Callable[[], Candidate]) -> Candidate:
        """Call `draw` until it returns a candidate whose network can be trained.

        The candidate's origin records why the earlier attempts failed. If all 100 attempts fail,
        the last one is returned, and the run records it as a failure without training it.
        """
        reasons: list[str] = []
        for _ in range(MOST_DRAWS):
            candidate = draw()
            fault = self.fault(candidate.genotype)
            if not fault:
                break
            reasons.append(fault.reason)
        if not reasons:
            return candidate
        origin = replace(
            candidate.origin, redraws=len(reasons), rejections=tuple(reasons[:REASONS_KEPT])
        )
        return Candidate(candidate.genotype, origin)


@lru_cache(maxsize=10_000)
def outline_of(
    space: Space,
    genes: tuple[tuple[Gene, ...], ...],
    skips: frozenset[Skip],
    kinds: tuple[Kind, ...],  # what the genes mean depends on what the user has registered
) -> Outline:
    units = tuple(Unit(id, own) for id, own in enumerate(genes))
    network = space.network(Genotype((units,), skips))
    sizes = len(network.layers), network.parameters, network.flops
    return Outline(str(network.phenotype), *sizes, space.limits.check(network))
