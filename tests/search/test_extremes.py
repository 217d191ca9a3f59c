import pytest
from samples import BRANCHING, GRAMMAR

from denser import Grammar, Landscape, Network, Space, survey
from denser.search.extremes import extremes


def test_the_largest_is_the_largest_of_all_networks():
    landscape = Landscape.load("mnist1d")
    found = extremes(Space(landscape.grammar, (40, 1), 10))
    weights = max(Network(text, (40, 1)).parameters for text in landscape.validation)
    assert (found.invalid, found.largest.parameters) == (None, weights)


def test_it_finds_a_failure_that_a_sample_misses():
    text = "<network> ::= <a>{1,9} <out>\n<out> ::= layer:fc\n<a> ::= " + " | ".join(
        [*["layer:identity"] * 9, "layer:conv num-filters:2 filter-shape:3"]
    )
    space = Space(Grammar.parse(text), (14, 14, 1), 10)
    assert survey(space, lengths="full").valid_share == 1
    assert [layer.kind for layer in extremes(space).invalid.layers] == [*["conv"] * 7, "fc"]


@pytest.mark.parametrize("shape", [(8, 8, 1), (20, 9, 3)])
def test_no_sample_is_larger(shape):
    space = Space(GRAMMAR, shape, 3)
    largest = extremes(space).largest
    assert GRAMMAR.encode(largest) and not largest.fault
    assert all(
        one.network.parameters <= largest.parameters for one in survey(space, lengths="full").valid
    )


def test_it_claims_nothing_of_what_it_cannot_go_through():
    assert extremes(Space(BRANCHING, (8, 8, 1), 3)) is None
