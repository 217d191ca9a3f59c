"""Any operator by its name, for trying one out."""

from collections.abc import Callable, Sequence

from denser.errors import DenserError
from denser.genotype.crossover import CROSSOVERS
from denser.genotype.genotype import Change, Genotype
from denser.genotype.mutation import MUTATIONS, Mutant
from denser.genotype.sampling import stream
from denser.genotype.skips import SKIP_MUTATIONS
from denser.grammar import Grammar
from denser.wording import counted, suggest

ALL_MUTATIONS: dict[str, Callable[..., Mutant]] = {**MUTATIONS, **SKIP_MUTATIONS}
OPERATORS: dict[str, Callable] = {**CROSSOVERS, **ALL_MUTATIONS}


def vary(
    grammar: Grammar, operator: str, parents: Sequence[Genotype], seed: int = 0
) -> list[tuple[Genotype, Change]]:
    """Two children of a crossover, or one of a mutation; none if it finds nothing to work on."""
    if operator not in OPERATORS:
        raise DenserError(f"There is no operator {operator}. {suggest(operator, OPERATORS)}")
    needed = 2 if operator in CROSSOVERS else 1
    if len(parents) != needed:
        raise DenserError(f"{operator} takes {counted(needed, 'parent')}, not {len(parents)}.")
    rng = stream(seed, operator)
    if operator in CROSSOVERS:
        return list(CROSSOVERS[operator](grammar, parents[0], parents[1], rng) or ())
    mutant = ALL_MUTATIONS[operator](grammar, parents[0], rng)
    return [mutant] if mutant else []
