"""Setting one gene. The inner mutations do this at random, and people do it by hand."""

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
    """Let gene `index` of a unit take `alternative`. Genes that this calls for are drawn."""
    unit, old = find_gene(genotype, unit_id, index)
    options = grammar.rules[old.rule].alternatives
    if not 0 <= alternative < len(options):
        last = len(options) - 1
        raise DenserError(f"<{old.rule}> has alternatives 0 to {last}, not {alternative}.")
    rng = rng or Random(0)
    genes = replaced(unit.genes, index, random_gene(grammar, old.rule, alternative, rng))
    child = genotype.with_unit(Unit(unit.id, grow(grammar, unit.rule, rng, genes)))
    sentence = (
        f"In {describe(grammar, genotype, unit)}, <{old.rule}> went from"
        f" {spell(options[old.alternative])} to {spell(options[alternative])}."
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
    """Set number `item` of block `block` in gene `index` of a unit. New copies are drawn."""
    unit, old = find_gene(genotype, unit_id, index)
    spec = blocks_of(grammar.rules[old.rule].alternatives[old.alternative])[block]
    whole = spec.whole
    if not spec.low <= value <= spec.high or (whole and value != int(value)):
        raise DenserError(
            f"{spec.key} must be a {'whole ' * whole}number from {spec.low} to {spec.high},"
            f" not {value:g}. To go further, change line {spec.span.line} of the grammar. A run"
            " keeps its grammar, so then branch from it."
        )
    value = int(value) if whole else float(value)
    new = old.with_number(block, item, value)
    if spec.type == COPIES:
        genes = with_other_copies(grammar, unit, index, new, rng or Random(0))
        value = genes[index].values[block][item]  # less, where the unit has no room
    else:
        genes = replaced(unit.genes, index, new)
    child = genotype.with_unit(Unit(unit.id, genes))
    sentence = (
        f"In {describe(grammar, genotype, unit)}, {spec.key} went from"
        f" {spec.write([old.values[block][item]])} to {spec.write([value])}."
    )
    operator = "redraw-integer" if whole else "perturb-float"
    return child, Change(operator, sentence, (unit.id,), index)


def with_other_copies(
    grammar: Grammar, unit: Unit, index: int, new: Gene, rng: Random
) -> tuple[Gene, ...]:
    """A unit's genes once gene `index` is `new`. Copies come and go at the end; the others stay."""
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
    units = {unit.id: unit for unit in genotype.units}
    if unit_id not in units:
        raise DenserError(f"There is no unit {unit_id}. The units are {sorted(units)}.")
    genes = units[unit_id].genes
    if not 0 <= index < len(genes):
        raise DenserError(f"Unit {unit_id} has genes 0 to {len(genes) - 1}, not {index}.")
    return units[unit_id], genes[index]


def describe(grammar: Grammar, genotype: Genotype, unit: Unit) -> str:
    copies = len(genotype.places(unit.id))
    return name_unit(grammar, unit) + (f", shared by {copies} places" if copies > 1 else "")
