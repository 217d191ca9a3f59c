import json
from copy import deepcopy
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import BRANCHING, GRAMMAR, RICH_GRAMMAR, edited

from denser import DenserError, Grammar, Network
from denser.genotype import (
    CROSSOVERS,
    MUTATIONS,
    OPERATORS,
    Gene,
    Genotype,
    Unit,
    decode,
    random_genotype,
    set_alternative,
    set_value,
    vary,
)
from denser.genotype.checking import check_genotype
from denser.grammar import blocks_of


def conv(id, filters):
    sizes = Gene("convolution", 0, ((filters,), (3,)))
    return Unit(id, (Gene("features", 0), sizes, Gene("padding", 1), Gene("act", 0)))


def with_features(*units, rate=0.01):
    learning = Unit(9, (Gene("learning", 0, ((rate,),)),))
    return Genotype((units, (), (Unit(8, (Gene("softmax", 0),)),), (learning,)))


def filters(genotype):
    return [int(word.value) for word in decode(GRAMMAR, genotype) if word.key == "num-filters"]


def assert_within_bounds(grammar, genotype):
    for module, units in zip(grammar.modules, genotype.modules, strict=True):
        assert module.least <= len(units) <= module.most
        assert all(unit.rule == module.rule for unit in units)
    assert len(set(genotype.units)) == len(genotype.distinct_units)  # one id, one set of genes
    for gene in (gene for unit in genotype.units for gene in unit.genes):
        blocks = blocks_of(grammar.rules[gene.rule].alternatives[gene.alternative])
        for block, values in zip(blocks, gene.values, strict=True):
            assert len(values) == block.count
            assert all(block.low <= value <= block.high for value in values)


@settings(deadline=None, derandomize=True, database=None, max_examples=150)
@given(
    grammar=st.sampled_from([GRAMMAR, RICH_GRAMMAR, Grammar.load("denser"), BRANCHING, BRANCHING]),
    seed=st.integers(0, 10**6),
    chain=st.lists(st.sampled_from(list(OPERATORS)), min_size=1, max_size=30),
)
def test_any_chain_of_operators_gives_sound_children_and_spares_the_parents(grammar, seed, chain):
    rng = Random(seed)
    family = [random_genotype(grammar, rng, lengths) for lengths in ("short", "full")]
    for step, operator in enumerate(chain):
        parents = [family[-1], rng.choice(family)] if operator in CROSSOVERS else [family[-1]]
        before = deepcopy(parents)
        for child, change in vary(grammar, operator, parents, seed + step):
            assert_within_bounds(grammar, child)
            check_genotype(grammar, child)
            assert Network.decode(grammar, child, (32, 32, 3), 10).layers[-1].kind == "fc"
            assert change.operator == operator
            assert operator in CROSSOVERS or child != parents[0]
            family.append(child)
        assert parents == before


@pytest.mark.parametrize("operator", MUTATIONS)
def test_a_mutation_records_the_unit_that_it_changed(operator):
    parent = with_features(conv(1, 2), conv(2, 3))
    [(child, change)] = vary(GRAMMAR, operator, [parent])
    [id] = change.units
    assert f"unit {id} " in change.sentence
    assert [u for u in child.units if u.id != id] == [u for u in parent.units if u.id != id]


def test_a_replicated_unit_mutates_in_all_its_places_also_after_json():
    [(child, _)] = vary(GRAMMAR, "replicate-unit", [with_features(conv(1, 2))])
    stored = Genotype.from_json(json.loads(json.dumps(child.to_json())))
    mutant, change = set_value(GRAMMAR, stored, 1, 1, 0, 0, 7)
    assert (filters(stored), filters(mutant)) == ([2, 2], [7, 7])
    assert "all 2 copies of unit" in change.sentence
    assert Network.decode(GRAMMAR, mutant, (8, 8, 1), 3).sharing == {0: [1], 1: [0]}


def test_crossover_keeps_sharing_and_never_joins_units_of_different_parents():
    first = with_features(conv(1, 2), conv(2, 3))
    second = with_features(conv(2, 4), conv(1, 5), conv(1, 5))
    (child, change), (sibling, _) = vary(GRAMMAR, "one-point", [first, second])
    assert (filters(child), filters(sibling)) == ([2, 5, 5], [4, 3])
    [taken] = change.units
    assert filters(set_value(GRAMMAR, child, taken, 1, 0, 0, 8)[0]) == [2, 8, 8]
    assert filters(second) == [4, 5, 5]


def test_the_bit_mask_swaps_whole_modules():
    parents = [
        with_features(conv(1, 2), rate=0.01),
        with_features(conv(1, 4), conv(2, 5), rate=0.1),
    ]
    children = [
        child for seed in range(30) for child, _ in vary(GRAMMAR, "bit-mask", parents, seed)
    ]
    found = {(tuple(filters(child)), child.units[-1].genes[0].values[0][0]) for child in children}
    assert found == {((2,), 0.01), ((2,), 0.1), ((4, 5), 0.01), ((4, 5), 0.1)}


def test_a_convolution_that_becomes_a_pooling_keeps_its_padding_and_decodes_the_same_twice():
    child, _ = set_alternative(GRAMMAR, with_features(conv(1, 2)), 1, 0, 1)
    before, words = deepcopy(child), decode(GRAMMAR, child)
    assert words[0].value.startswith("pool") and str(words[3]) == "padding:valid"
    assert (decode(GRAMMAR, child), child) == (words, before)


def test_a_module_that_loses_its_only_unit_leaves_a_valid_network():
    grammar = Grammar.parse(edited("{1,4}", "{0,5}"))
    [(child, _)] = vary(grammar, "remove-unit", [with_features(conv(1, 2))])
    network = Network.decode(grammar, child, (8, 8, 1), 3)
    assert (network.fault, network.parameters) == (None, 64 * 3 + 3)


def test_a_float_step_is_scaled_to_its_range_and_seldom_lands_on_a_bound():
    mutants = [vary(GRAMMAR, "perturb-float", [with_features(conv(1, 2))], n) for n in range(100)]
    rates = [child.units[-1].genes[0].values[0][0] for found in mutants for child, _ in found]
    assert len(set(rates)) > 90


def test_an_operator_with_nothing_to_work_on_gives_no_child():
    shortest, longest = with_features(conv(1, 2)), with_features(*[conv(1, 2)] * 4)
    assert vary(GRAMMAR, "remove-unit", [shortest]) == []
    assert vary(GRAMMAR, "one-point", [shortest, longest]) == []
    assert vary(GRAMMAR, "replicate-unit", [longest]) == []


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        (set_value, (1, 1, 0, 0, 9), "from 2 to 8, not 9. To allow other values, change line 3"),
        (set_value, (1, 1, 0, 0, 2.5), "whole number"),
        (set_value, (5, 1, 0, 0, 4), "no unit 5"),
        (set_alternative, (1, 9, 0), "genes 0 to 3"),
        (set_alternative, (1, 0, 2), "alternatives 0 to 1"),
    ],
)
def test_an_edit_by_hand_stays_within_the_grammar(edit, arguments, message):
    with pytest.raises(DenserError, match=message):
        edit(GRAMMAR, with_features(conv(1, 2)), *arguments)
