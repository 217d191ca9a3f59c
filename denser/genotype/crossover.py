"""Crossover: making children from the genes of two parents.

DENSER has two crossovers. Both work on the outer level, so a unit moves to a child with all of its
genes. Each function returns two children, or None if the parents have nothing to exchange. The
second child receives the units that the first child did not.
"""

from collections.abc import Callable, Mapping
from itertools import count
from random import Random

from denser.genotype.genotype import Change, Genotype, Unit
from denser.genotype.skips import carry
from denser.grammar import Grammar
from denser.wording import in_words, ordinal

Child = tuple[Genotype, Change]
Children = tuple[Child, Child] | None


def one_point(grammar: Grammar, first: Genotype, second: Genotype, rng: Random) -> Children:
    """Cut one module at the same position in both parents, and swap the units after the cut.

    first parent:  A1 A2 | A3          first child:  A1 A2 | B3 B4
    second parent: B1 B2 | B3 B4       second child: B1 B2 | A3
    """
    # A cut needs a unit on each side, so both parents must have two or more units in the module.
    shorter = [min(len(a), len(b)) for a, b in zip(first.modules, second.modules, strict=True)]
    cuttable = [module for module, length in enumerate(shorter) if length >= 2]
    if not cuttable:
        return None
    module = rng.choice(cuttable)
    cut = rng.randint(1, shorter[module] - 1)

    def child(keeper: Genotype, donor: Genotype) -> Child:
        genotype, taken, dropped = splice(keeper, donor, {module: cut})
        sentence = (
            f"One-point crossover cut <{grammar.modules[module].rule}> after its {ordinal(cut)}"
            " unit. The rest of that module comes from the second parent, and everything else"
            f" from the first parent.{dropped}"
        )
        return genotype, Change("one-point", sentence, taken, cuts=((module, cut),))

    return child(first, second), child(second, first)


def bit_mask(grammar: Grammar, first: Genotype, second: Genotype, rng: Random) -> Children:
    """Choose a random bit for each module, and swap the modules whose bit is 1.

    mask:          0  1  0
    first parent:  A1 A2 A3            first child:  A1 B2 A3
    second parent: B1 B2 B3            second child: B1 A2 B3
    """
    size = len(grammar.modules)
    if size < 2:
        return None
    # A mask of all zeros or all ones would only copy the parents, so those two are left out.
    mask = f"{rng.randint(1, 2**size - 2):0{size}b}"
    cuts = {module: 0 for module, bit in enumerate(mask) if bit == "1"}

    def child(keeper: Genotype, donor: Genotype) -> Child:
        genotype, taken, dropped = splice(keeper, donor, cuts)
        names = in_words([f"<{grammar.modules[module].rule}>" for module in cuts])
        sentence = (
            f"Bit-mask crossover took {names} from the second parent, and everything else from"
            f" the first parent.{dropped}"
        )
        return genotype, Change("bit-mask", sentence, taken, cuts=tuple(cuts.items()))

    return child(first, second), child(second, first)


def splice(
    keeper: Genotype, donor: Genotype, cuts: Mapping[int, int]
) -> tuple[Genotype, tuple[int, ...], str]:
    """Copy `keeper`, but take the end of some modules from `donor`.

    Args:
        keeper: The parent that gives all units before the cuts, and all modules without a cut.
        donor: The parent that gives the units after the cuts.
        cuts: For the index of each module to cut, the number of units that `keeper` gives.

    Returns:
        The child, the ids of the units that came from `donor`, and a sentence that names any
        skip connections that were lost.
    """
    # The donor's units get new ids, so that they are not mistaken for copies of the keeper's.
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

    # A skip connection follows the unit that it leads to. These two dictionaries translate each
    # parent's places into the child's places.
    kept: dict[int, int] = {}
    donated: dict[int, int] = {}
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
