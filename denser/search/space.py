"""The search space: a grammar's networks, on data of one shape, within the size limits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from denser.genotype import Genotype
from denser.grammar import Grammar, GrammarError
from denser.layers import Shape
from denser.network import Fault, Limits, Network
from denser.search.candidate import Candidate

MOST_DRAWS = 100
REASONS_KEPT = 3


@dataclass(frozen=True)
class Space:
    grammar: Grammar
    input_shape: Shape
    outputs: int
    limits: Limits = field(default_factory=Limits)

    def network(self, genotype: Genotype) -> Network:
        return Network.decode(self.grammar, genotype, self.input_shape, self.outputs)

    def require_fit(self) -> None:
        """Raise a `GrammarError` if the grammar has layers that cannot work on such data."""
        found = self.grammar.check(self.input_shape, self.outputs)
        if any(diagnostic.severity == "error" for diagnostic in found):
            raise GrammarError(self.grammar.name, found)

    def fault(self, genotype: Genotype) -> Fault | None:
        return self.limits.check(self.network(genotype))

    def first_valid(self, draw: Callable[[], Candidate]) -> Candidate:
        """Draw until a network can be trained, and note why the others could not.

        If none can, the last one stands, and is recorded as a failure without being trained.
        """
        reasons: list[str] = []
        for _ in range(MOST_DRAWS):
            candidate = draw()
            fault = self.fault(candidate.genotype)
            if not fault:
                break
            reasons.append(fault.reason)
        origin = replace(
            candidate.origin, redraws=len(reasons), rejections=tuple(reasons[:REASONS_KEPT])
        )
        return Candidate(candidate.genotype, origin)
