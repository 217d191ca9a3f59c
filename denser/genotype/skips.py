"""Skip connections, which Fast-DENSER added to DENSER.

This file has the two mutations that add and remove a skip connection, and the function that keeps
skip connections attached to their units when another operator moves those units.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from random import Random

from denser.genotype.decoding import has_layers
from denser.genotype.genotype import Change, Genotype, Skip
from denser.grammar import Grammar

# How many places back a unit's inputs may come from, as one number or as one for each module.
# With 1, a unit only has its direct predecessor as input, so there are no skip connections.
LevelsBack = int | dict[str, int]
DEFAULT_LEVELS_BACK = 3


def possible_skips(grammar: Grammar, genotype: Genotype, levels_back: LevelsBack) -> list[Skip]:
    """Return all skip connections that `genotype` may have.

    A skip connection bypasses units of one module only. It may start at the module's input.
    """
    if grammar.has_weights:  # Single neurons stand side by side, so there is nothing to bypass.
        return []
    found = []
    for index, module in enumerate(grammar.modules):
        reach = levels_back.get(module.rule, 1) if isinstance(levels_back, dict) else levels_back
        places = genotype.stretch(index)
        for target in places:
            sources = range(max(target - reach, places.start - 1), target - 1)
            found += [Skip(source, target) for source in sources]
    units = genotype.units
    return [skip for skip in found if has_layers(grammar, units[skip.target])]


def add_skip(
    grammar: Grammar,
    genotype: Genotype,
    rng: Random,
    target: int | None = None,
    levels_back: LevelsBack = DEFAULT_LEVELS_BACK,
) -> tuple[Genotype, Change] | None:
    """Give a unit an extra input, from an earlier unit of its module."""
    possible = possible_skips(grammar, genotype, levels_back)
    choices = [s for s in possible if s not in genotype.skips and target in (None, s.target)]
    if not choices:
        return None
    skip = rng.choice(choices)
    change = Change("add-skip", f"Added {skip}.", (genotype.units[skip.target].id,))
    return replace(genotype, skips=genotype.skips | {skip}), change


def remove_skip(
    grammar: Grammar, genotype: Genotype, rng: Random, target: int | None = None
) -> tuple[Genotype, Change] | None:
    """Remove a random skip connection."""
    choices = [skip for skip in sorted(genotype.skips) if target in (None, skip.target)]
    if not choices:
        return None
    skip = rng.choice(choices)
    change = Change("remove-skip", f"Removed {skip}.", (genotype.units[skip.target].id,))
    return replace(genotype, skips=genotype.skips - {skip}), change


def carry(skips: Iterable[Skip], moves: Mapping[int, int], child: Genotype) -> tuple[Genotype, str]:
    """Give `child` its parent's skip connections, after an operator has moved the units.

    A skip connection is lost if one of its two units is gone, or if no unit lies between them.

    Args:
        skips: The skip connections of the parent.
        moves: For each place in the parent, the place of the same unit in the child.
        child: The new genotype.

    Returns:
        The child with its skip connections, and a sentence that names those that were lost.
    """
    if not (skips := sorted(skips)):
        return child, ""
    moves = {-1: -1, **moves}
    kept, dropped = set(child.skips), []
    for skip in skips:
        if set(skip) <= moves.keys() and moves[skip.target] - moves[skip.source] > 1:
            kept.add(Skip(moves[skip.source], moves[skip.target]))
        else:
            dropped.append(str(skip))
    sentence = f" This also removed {' and '.join(dropped)}." if dropped else ""
    return replace(child, skips=frozenset(kept)), sentence


SKIP_MUTATIONS: dict[str, Callable[..., tuple[Genotype, Change] | None]] = {
    "add-skip": add_skip,
    "remove-skip": remove_skip,
}
