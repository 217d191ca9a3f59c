"""A graph marks what the sentence says."""

import re
from random import Random

import pytest
from samples import edited

from denser import Grammar, Network
from denser.figures.network import differences, draw_network
from denser.genotype import random_genotype, vary

# Few kinds of unit, each of two layers, so that many look alike.
GRAMMAR = Grammar.parse(
    edited("<convolution> | <pooling>", "<pool-type> kernel-size:1 layer:batch-norm")
)


@pytest.mark.parametrize("operator", ["add-unit", "replicate-unit", "remove-unit"])
def test_the_marked_boxes_are_the_unit_and_the_position_that_are_named(operator):
    for seed in range(150):
        parent = random_genotype(GRAMMAR, Random(seed), "full")
        for child, change in vary(GRAMMAR, operator, [parent], seed):
            before, after = (Network.decode(GRAMMAR, one, (8, 8, 1), 3) for one in (parent, child))
            gone, new = differences(before, after, [change])
            network, marks = (before, gone) if operator == "remove-unit" else (after, new)
            assert {network.units[part] for part in marks} == set(change.units)
            if found := re.search(r"position (\d+) of <features>", change.sentence):
                places = {network.words_of(network.layers[n].part)[0].place + 1 for n in marks}
                assert places == {int(found[1])}
    assert f"unit {change.units[0]}" in draw_network(network, marks)
