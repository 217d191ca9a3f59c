"""Fast-DENSER's skip connections: their two mutations, and how they survive the other operators."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from random import Random

from denser.genotype.genotype import Change, Genotype, Skip
from denser.grammar import Grammar

# How many units back a unit may look for inputs, in all modules or in each. 1 means no skips.
LevelsBack = int | dict[str, int]
DEFAULT_LEVELS_BACK = 3


def possible_skips(grammar: Grammar, genotype: Genotype, levels_back: LevelsBack) -> list[Skip]:
    """Those that stay inside a module. The first of its units can be skipped as well."""
    found = []
    for index, module in enumerate(grammar.modules):
        reach = levels_back.get(module.rule, 1) if isinstance(levels_back, dict) else levels_back
        places = genotype.stretch(index)
        for target in places:
            sources = range(max(target - reach, places.start - 1), target - 1)
            found += [Skip(source, target) for source in sources]
    return found


def add_skip(
    grammar: Grammar,
    genotype: Genotype,
    rng: Random,
    target: int | None = None,
    levels_back: LevelsBack = DEFAULT_LEVELS_BACK,
) -> tuple[Genotype, Change] | None:
    """Give a unit one more input, from an earlier unit of its module."""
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
    """Take one skip connection out."""
    choices = [skip for skip in sorted(genotype.skips) if target in (None, skip.target)]
    if not choices:
        return None
    skip = rng.choice(choices)
    change = Change("remove-skip", f"Removed {skip}.", (genotype.units[skip.target].id,))
    return replace(genotype, skips=genotype.skips - {skip}), change


def carry(skips: Iterable[Skip], moves: Mapping[int, int], child: Genotype) -> tuple[Genotype, str]:
    """Give `child` these skips, between the same units at the places that they have moved to.

    A skip is dropped if it has lost an end, or no longer skips anything. The sentence says so.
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
    sentence = f" That dropped {' and '.join(dropped)}." if dropped else ""
    return replace(child, skips=frozenset(kept)), sentence


SKIP_MUTATIONS: dict[str, Callable[..., tuple[Genotype, Change] | None]] = {
    "add-skip": add_skip,
    "remove-skip": remove_skip,
}
