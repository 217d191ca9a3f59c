"""Changing one gene. Mutations call these functions at random, and the Inspect tab on request."""

from random import Random

from denser.errors import DenserError
from denser.genotype.decoding import name_unit
from denser.genotype.derivation import calls, reaches
from denser.genotype.genotype import Change, Gene, Genotype, Unit, replaced
from denser.genotype.sampling import grow, random_gene
from denser.grammar import Grammar, Number, blocks_of, spell
from denser.grammar.rules import COPIES


def set_alternative(
    grammar: Grammar,
    genotype: Genotype,
    unit_id: int,
    index: int,
    alternative: int,
    rng: Random | None = None,
) -> tuple[Genotype, Change]:
    """Give one gene another alternative of its rule.

    Args:
        grammar: The grammar of the genotype.
        genotype: The parent, which is not changed.
        unit_id: The id of the unit that holds the gene.
        index: The index of the gene within the unit, counted from 0.
        alternative: The index of the new alternative within the rule, counted from 0.
        rng: The source of random genes, if the new alternative needs genes that the unit lacks.

    Returns:
        The child, and a record of the change.
    """
    unit, old = find_gene(genotype, unit_id, index)
    options = grammar.rules[old.rule].alternatives
    if not 0 <= alternative < len(options):
        last = len(options) - 1
        raise DenserError(f"<{old.rule}> has alternatives 0 to {last}, not {alternative}.")
    rng = rng or Random(0)
    genes = replaced(unit.genes, index, random_gene(grammar, old.rule, alternative, rng))
    child = genotype.with_unit(Unit(unit.id, grow(grammar, unit.rule, rng, genes)))
    sentence = (
        f"In {describe(grammar, genotype, unit)}, <{old.rule}> changed from"
        f" “{spell(options[old.alternative])}” to “{spell(options[alternative])}”."
    )
    return child, Change("change-alternative", sentence, (unit.id,), index)


def set_value(
    grammar: Grammar,
    genotype: Genotype,
    unit_id: int,
    index: int,
    block: int,
    item: int,
    value: Number,
    rng: Random | None = None,
) -> tuple[Genotype, Change]:
    """Set one number in one gene.

    Args:
        grammar: The grammar of the genotype.
        genotype: The parent, which is not changed.
        unit_id: The id of the unit that holds the gene.
        index: The index of the gene within the unit, counted from 0.
        block: Which range of the gene's alternative to set, such as `[lr,float,1,0.01,0.1]`,
            counted from 0.
        item: Which number of that range to set. This is 0 unless the range holds several.
        value: The new number.
        rng: The source of random genes, if the number counts copies and more are needed.

    Returns:
        The child, and a record of the change.
    """
    unit, old = find_gene(genotype, unit_id, index)
    spec = blocks_of(grammar.rules[old.rule].alternatives[old.alternative])[block]
    whole = spec.whole
    if not spec.low <= value <= spec.high or (whole and value != int(value)):
        kind = "a whole number" if whole else "a number"
        raise DenserError(
            f"{spec.key} must be {kind} from {spec.low} to {spec.high}, not {value:g}."
            f" To allow other values, change line {spec.span.line} of the grammar and start a"
            " branch with the changed grammar."
        )
    value = int(value) if whole else float(value)
    new = old.with_number(block, item, value)
    if spec.type == COPIES:
        genes = with_other_copies(grammar, unit, index, new, rng or Random(0))
        value = genes[index].values[block][item]  # fewer copies, if the unit is at its limit
    else:
        genes = replaced(unit.genes, index, new)
    child = genotype.with_unit(Unit(unit.id, genes))
    sentence = (
        f"In {describe(grammar, genotype, unit)}, {spec.key} changed from"
        f" {spec.write([old.values[block][item]])} to {spec.write([value])}."
    )
    operator = "redraw-integer" if whole else "perturb-float"
    return child, Change(operator, sentence, (unit.id,), index)


def with_other_copies(
    grammar: Grammar, unit: Unit, index: int, new: Gene, rng: Random
) -> tuple[Gene, ...]:
    """Return the genes of `unit` after the gene at `index` has changed its number of copies.

    Copies are added or removed at the end, so the earlier copies keep their genes.
    """
    below, at = reaches(grammar, unit), index + 1
    genes = [*unit.genes[:index], new]
    changes = zip(calls(grammar, unit.genes[index]), calls(grammar, new), strict=True)
    for (call, before), (_, after) in changes:
        for copy in range(call.draws(max(before, after))):
            if copy >= call.draws(before):
                genes += grow(grammar, call.name, rng)
                continue
            if copy < call.draws(after):
                genes += unit.genes[at : below[at].stop]
            at = below[at].stop
    return grow(grammar, unit.rule, rng, (*genes, *unit.genes[at:]))


def find_gene(genotype: Genotype, unit_id: int, index: int) -> tuple[Unit, Gene]:
    """Return a unit and one of its genes, or raise an error that says which exist."""
    units = {unit.id: unit for unit in genotype.units}
    if unit_id not in units:
        raise DenserError(f"There is no unit {unit_id}. The units are {sorted(units)}.")
    genes = units[unit_id].genes
    if not 0 <= index < len(genes):
        raise DenserError(f"Unit {unit_id} has genes 0 to {len(genes) - 1}, not {index}.")
    return units[unit_id], genes[index]


def describe(grammar: Grammar, genotype: Genotype, unit: Unit) -> str:
    """Name a unit for a sentence, and say if a change affects several copies of it."""
    name, copies = name_unit(grammar, unit), len(genotype.places(unit.id))
    return f"all {copies} copies of {name}" if copies > 1 else name
