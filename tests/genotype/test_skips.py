import json
from dataclasses import replace
from random import Random

import pytest
from samples import GRAMMAR, RICH_GRAMMAR, edited

from denser import Grammar, Network
from denser.genotype import CROSSOVERS, Genotype, Skip, random_genotype, vary
from denser.genotype.skips import possible_skips


def connected(seed, grammar=RICH_GRAMMAR):
    genotype = random_genotype(grammar, Random(seed), "full")
    return replace(genotype, skips=frozenset(possible_skips(grammar, genotype, 3)))


def ends(genotype):
    """The genes of the two units that each skip joins."""
    genes = [*(unit.genes for unit in genotype.units), "the input"]
    return {(genes[source], genes[target]) for source, target in genotype.skips}


@pytest.mark.parametrize("operator", ["add-unit", "replicate-unit", "remove-unit", *CROSSOVERS])
def test_a_skip_joins_the_same_units_as_before_or_is_dropped_on_the_record(operator):
    dropped = 0
    for seed in range(60):
        parents = [connected(seed), connected(seed + 100)][: 1 + (operator in CROSSOVERS)]
        for child, change in vary(RICH_GRAMMAR, operator, parents, seed):
            assert ends(child) <= set.union(*map(ends, parents))
            assert all(target - source > 1 for source, target in child.skips)
            dropped += "This also removed the skip" in change.sentence
            if len(parents) == 1:
                lost = len(parents[0].skips) - len(child.skips)
                assert lost == change.sentence.count("the skip connection from")
    assert bool(dropped) == (operator not in ("add-unit", "replicate-unit"))


def test_skips_stay_in_their_module_and_within_levels_back():
    genotype = next(g for seed in range(99) if len((g := connected(seed, GRAMMAR)).modules[0]) == 4)
    features = {"features": 2}
    assert possible_skips(GRAMMAR, genotype, 1) == []
    assert possible_skips(GRAMMAR, genotype, features) == [(-1, 1), (0, 2), (1, 3)]
    assert Genotype.from_json(json.loads(json.dumps(genotype.to_json()))) == genotype


def test_a_skip_leaves_a_units_last_layer_and_enters_its_first():
    two_layers = "<features> ::= layer:conv num-filters:2 filter-shape:2 layer:batch-norm"
    grammar = Grammar.parse(
        edited("<features> ::= <convolution> | <pooling>", two_layers).replace("{1,4}", "{3}")
    )
    genotype = replace(random_genotype(grammar, Random(0)), skips={Skip(0, 2), Skip(-1, 2)})
    network = Network.decode(grammar, genotype, (8, 8, 1), 3)
    assert network.layers[4].inputs == (3, 1, -1)
    assert network.layers[4].cost.parameters == 2 * 2 * (2 + 2 + 1) * 2 + 2
    assert Network(str(network.phenotype), (8, 8, 1)).parameters == network.parameters
