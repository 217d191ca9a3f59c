"""A message names the layer that the graph shows, and the rule that is really in the way."""

import pytest
from samples import GRAMMAR, edited

from denser import Grammar, Misfit, Network
from denser.layers import LAYERS
from denser.layers.registry import SHIPPED
from denser.network import translate

CONV = "layer:conv num-filters:4 filter-shape:3 act:relu "
DROP, NORM, FC = "layer:dropout rate:0.5 ", "layer:batch-norm ", "layer:fc"


def grammar_of(modules: str, *rules: str) -> Grammar:
    fixed = [f"<drop> ::= {DROP}", f"<norm> ::= {NORM}", f"<output> ::= {FC}"]
    return Grammar.parse("\n".join([f"<network> ::= {modules} <output>", *rules, *fixed]))


def misfit(grammar: Grammar, text: str) -> str:
    with pytest.raises(Misfit) as caught:
        grammar.encode(text)
    return str(caught.value)


def test_a_network_that_a_branch_loses_has_its_layers_numbered_as_in_the_graph():
    genotype = GRAMMAR.encode(CONV + CONV.replace(":4", ":8") + FC)
    with pytest.raises(Misfit, match=r"layer 2 \(conv\): num-filters:8 is above"):
        translate(genotype, GRAMMAR, Grammar.parse(edited("1,2,8]", "1,2,7]")))


def test_the_numbers_count_the_joins_of_earlier_units():
    rules = "<a> ::= sum (<norm>) (<norm>)", "<b> ::= concat (<norm>) (layer:dropout rate:{})"
    old, new = (grammar_of("<a> <b>", rules[0], rules[1].format(rate)) for rate in (0.5, 0.1))
    text = f"sum ({NORM}) ({NORM}) concat ({NORM}) ({DROP}) {FC}"
    assert Network(text, (4,), 2).layers[4].kind == "dropout"
    with pytest.raises(Misfit, match=r"layer 5 \(dropout\)"):
        translate(old.encode(text), old, new)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (f"sum ({NORM}) ({NORM}) ({NORM})", "produce parallel path 3 of layer 4 (sum)"),
        (f"sum ({NORM}) (block ({NORM}))", "the end of parallel path 2 of layer 4 (sum)"),
    ],
)
def test_a_bracket_is_named_by_its_path_and_its_join(text, named):
    grammar = grammar_of(
        "<a>", "<a> ::= sum (<norm>) (<b>)", "<b> ::= <norm> | block (<norm>) <drop>"
    )
    assert named in misfit(grammar, f"{text} {FC}")


STAGES = "<body> ::= <stage>*{1,3}", "<stage> ::= <drop> <norm>*{1,2}"


@pytest.mark.parametrize(
    ("text", "rule", "limit"),
    [
        ((DROP + NORM * 2) * 4, "stage", "3 (line 2)"),
        ((DROP + NORM * 3) * 3, "norm", "2 (line 3)"),
        ((DROP + NORM * 2) * 4 + "layer:identity ", "stage", "3 (line 2)"),  # and another error
    ],
)
def test_too_many_repeats_are_blamed_on_the_rule_that_limits_them(text, rule, limit):
    assert misfit(grammar_of("<body>", *STAGES), text + FC) == (
        f"The network repeats <{rule}> too often. The grammar allows at most {limit}."
    )


def test_a_repeat_that_has_reached_its_limit_is_not_blamed_for_another_layer():
    message = misfit(grammar_of("<body>", *STAGES), DROP + NORM * 2 + "layer:identity " + FC)
    assert "layer 4 (identity)" in message and "often" not in message


def test_a_module_with_a_range_is_blamed_before_a_single_unit_that_looks_the_same():
    grammar = grammar_of("<stem> <early>{1,2}", "<stem> ::= <norm>", "<early> ::= <norm>")
    assert "3 units of <early>" in misfit(grammar, NORM * 4 + FC)


def test_the_smallest_number_of_units_is_reported():
    grammar = grammar_of("<a>{1,2}", "<a> ::= <norm> | <drop> | <norm> <drop>")
    assert "has 4 units of <a>" in misfit(grammar, (NORM + DROP) * 4 + FC)


@pytest.mark.parametrize("name", [kind.name for kind in SHIPPED if kind.name.endswith("1d")])
def test_a_layer_for_the_other_kind_of_data_suggests_its_counterpart(name):
    pair = name, name.removesuffix("1d")
    for written, wanted, shape in [(*pair, (8, 8, 1)), (*pair[::-1], (8, 1))]:
        keys = " ".join(f"{key.name}:2" for key in LAYERS[written].keys if key.required)
        layer = f"layer:{written} {keys}"
        found = grammar_of("<a>", f"<a> ::= {layer}").check(shape, 2)
        [error] = [one for one in found if one.severity == "error"]
        assert error.fix == f"Write layer:{wanted} instead."
        assert Network(f"{layer} {FC}", shape, 2).fault.reason.endswith(error.fix)
