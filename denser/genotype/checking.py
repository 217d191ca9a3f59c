"""Checking that a genotype which a user's own code has built is allowed by the grammar."""

import json

import numpy as np

from denser.errors import DenserError
from denser.genotype.derivation import expanded_by
from denser.genotype.genotype import Gene, Genotype, Unit
from denser.grammar import Grammar, blocks_of
from denser.grammar.structure import MOST_EXPANSIONS
from denser.wording import counted


def check_genotype(grammar: Grammar, genotype: Genotype) -> None:
    """Raise a `DenserError` with the reason if `grammar` does not allow `genotype`."""
    if not all(isinstance(part, tuple) for part in (genotype.modules, *genotype.modules)):
        raise DenserError("A genotype's modules are tuples of units. Use genotype.with_module().")
    if len(genotype.modules) != len(grammar.modules):
        found, wanted = counted(len(genotype.modules), "module"), len(grammar.modules)
        raise DenserError(f"The genotype has {found}, and the grammar has {wanted}.")
    by_id: dict[int, Unit] = {}
    for module, units in zip(grammar.modules, genotype.modules, strict=True):
        if not module.least <= len(units) <= module.most:
            raise DenserError(
                f"<{module.rule}> has {counted(len(units), 'unit')}, and the grammar allows"
                f" {module.least} to {module.most}. See grammar.modules[n].least and .most."
            )
        for unit in units:
            if by_id.setdefault(unit.id, unit) != unit:
                raise DenserError(
                    f"Two different units have the id {unit.id}. A unit that is new, or that comes"
                    " from another parent, needs an id of its own, such as genotype.unused_id."
                )
            check_unit(grammar, module.rule, unit)
    for source, target in genotype.skips:
        if not -1 <= source < target - 1 < len(genotype.units) - 1:
            raise DenserError(f"No skip connection can lead from place {source} to place {target}.")


def check_unit(grammar: Grammar, start: str, unit: Unit) -> None:
    """Check that the genes expand the rule `start` completely, with every number in its range."""
    if len(unit.genes) > MOST_EXPANSIONS:
        raise DenserError(
            f"Unit {unit.id} has {len(unit.genes):,} genes, and the limit is {MOST_EXPANSIONS}."
        )
    pending = [start]
    for gene in unit.genes:
        expected = pending.pop() if pending else None
        if gene.rule != expected:
            wanted = f"one for <{expected}>" if expected else "no more genes"
            raise DenserError(f"Unit {unit.id} has a gene for <{gene.rule}>, and needs {wanted}.")
        alternatives = grammar.rules[gene.rule].alternatives
        if not 0 <= gene.alternative < len(alternatives):
            raise DenserError(f"<{gene.rule}> has no alternative {gene.alternative}.")
        blocks = blocks_of(alternatives[gene.alternative])
        if [len(numbers) for numbers in gene.values] != [block.count for block in blocks]:
            raise DenserError(
                f"In unit {unit.id}, the gene for <{gene.rule}> has too many or too few numbers."
            )
        for block, numbers in zip(blocks, gene.values, strict=True):
            for number in numbers:
                if not block.low <= number <= block.high or (block.whole and number % 1):
                    raise DenserError(f"In unit {unit.id}, {block} cannot be {number}.")
        pending += reversed(expanded_by(grammar, Gene(*gene[:2], tuple(map(tuple, gene.values)))))
    if pending:
        raise DenserError(f"Unit {unit.id} lacks a gene for <{pending[-1]}>.")


def as_stored(grammar: Grammar, genotype: Genotype) -> Genotype:
    """Check a user's genotype, and return it with Python's numbers in place of NumPy's."""
    check_genotype(grammar, genotype)
    return Genotype.from_json(json.loads(json.dumps(genotype.to_json(), default=np.generic.item)))
