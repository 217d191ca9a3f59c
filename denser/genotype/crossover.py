"""The two crossovers. Both work on the outer level: units move whole, with all their genes.

Each returns two children, or None if the parents leave it nothing to exchange. The first child
begins like the first parent.
"""

from collections.abc import Callable, Mapping
from itertools import count
from random import Random

from denser.genotype.genotype import Change, Genotype, Unit
from denser.genotype.skips import carry
from denser.grammar import Grammar

Child = tuple[Genotype, Change]
Children = tuple[Child, Child] | None


def one_point(grammar: Grammar, first: Genotype, second: Genotype, rng: Random) -> Children:
    """Cut one module at the same point in both parents, and swap what follows the cut."""
    shorter = [min(len(a), len(b)) for a, b in zip(first.modules, second.modules, strict=True)]
    cuttable = [module for module, length in enumerate(shorter) if length >= 2]
    if not cuttable:
        return None
    module = rng.choice(cuttable)
    cut = rng.randint(1, shorter[module] - 1)

    def child(keeper: Genotype, donor: Genotype) -> Child:
        genotype, taken, dropped = splice(keeper, donor, {module: cut})
        sentence = (
            f"Cut <{grammar.modules[module].rule}> after position {cut},"
            f" and took the rest of that module from the other parent.{dropped}"
        )
        return genotype, Change("one-point", sentence, taken)

    return child(first, second), child(second, first)


def bit_mask(grammar: Grammar, first: Genotype, second: Genotype, rng: Random) -> Children:
    """Draw one bit for each module, and swap the modules whose bit is 1."""
    size = len(grammar.modules)
    if size < 2:
        return None
    mask = f"{rng.randint(1, 2**size - 2):0{size}b}"  # all 0 or all 1 would only copy the parents
    swapped = [module for module, bit in enumerate(mask) if bit == "1"]

    def child(keeper: Genotype, donor: Genotype) -> Child:
        genotype, taken, dropped = splice(keeper, donor, dict.fromkeys(swapped, 0))
        names = ", ".join(f"<{grammar.modules[module].rule}>" for module in swapped)
        sentence = f"With the mask {mask}, took {names} from the other parent.{dropped}"
        return genotype, Change("bit-mask", sentence, taken)

    return child(first, second), child(second, first)


def splice(
    keeper: Genotype, donor: Genotype, cuts: Mapping[int, int]
) -> tuple[Genotype, tuple[int, ...], str]:
    """`keeper`, with each module in `cuts` continued from its cut by the donor's units.

    The donor's units get new ids. Those that were shared stay shared with each other, and none
    is mistaken for a unit of the keeper. Also gives those ids, and a word on skips that were lost.
    """
    fresh = count(keeper.unused_id)
    new_ids: dict[int, int] = {}
    child = keeper
    for module, cut in cuts.items():
        tail = donor.modules[module][cut:]
        for unit in tail:
            if unit.id not in new_ids:
                new_ids[unit.id] = next(fresh)
        taken = [Unit(new_ids[unit.id], unit.genes) for unit in tail]
        child = child.with_module(module, [*keeper.modules[module][:cut], *taken])

    kept, donated = dict[int, int](), dict[int, int]()  # from each parent's places to the child's
    for module in range(len(child.modules)):
        places = child.stretch(module)
        cut = cuts.get(module, len(places))
        kept.update(zip(keeper.stretch(module), places[:cut], strict=False))
        donated.update(zip(donor.stretch(module)[cut:], places[cut:], strict=False))
    child, ours = carry([s for s in keeper.skips if s.target in kept], kept, child)
    child, theirs = carry([s for s in donor.skips if s.target in donated], donated, child)
    return child, tuple(new_ids.values()), ours + theirs


CROSSOVERS: dict[str, Callable[[Grammar, Genotype, Genotype, Random], Children]] = {
    "one-point": one_point,
    "bit-mask": bit_mask,
}
