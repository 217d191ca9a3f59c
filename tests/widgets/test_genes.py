"""The inspector lists each choice once, under the layer or block that it builds."""

from random import Random

import pytest
from asking import ask
from denser.widgets import Inspector
from denser.widgets.folds import Folds
from denser.widgets.panels.genes import Menu, gene_groups
from denser.widgets.panels.links import Links

from denser import Grammar, Network, Space
from denser.genotype import random_genotype
from denser.grammar import blocks_of, spell

GRAMMAR = Grammar.parse("""
<network> ::= <body> <output> <learning>
<body> ::= layer:fc [num-units,int,1,2,9] layer:dropout [rate,float,1,0.1,0.5] <cell>*{2,3}
<cell> ::= sum (<dense>) (layer:identity) | product (<dense>) (layer:identity)
<dense> ::= layer:fc num-units:1x <act> <bias>
<act> ::= act:relu | act:relu | act:tanh
<bias> ::= bias:True | bias:True
<output> ::= layer:fc
<learning> ::= learning:adam [lr,float,1,0.01,0.1] [batch_size,int,1,8,8]
""")


def outline(links, place):
    return [
        (
            group.title,
            [one.rule if isinstance(one, Menu) else one.block.key for one in group.choices],
        )
        for group in gene_groups(links, place)
    ]


def test_choices_stand_under_what_they_build_and_fixed_genes_are_hidden():
    links = Links(Space(GRAMMAR, (4,), 2), random_genotype(GRAMMAR, Random(0)))
    titles, choices = zip(*outline(links, 0), strict=True)
    assert [title.split(":")[0] for title in titles[1:]] == [
        "Layer 1",
        "Layer 2",
        "Layers 3–5",
        "Layer 3",
    ]
    assert titles[0] == f"Layers 1–{len(links.network.layers) - 1} together"
    assert choices == (["number of <cell>"], ["num-units"], ["rate"], ["cell"], ["act"])
    activation = gene_groups(links, 0)[-1]
    assert list(activation.choices[0].options.values()) == ["act:relu", "act:tanh"]
    assert "The same genes build layer" in activation.remark
    assert outline(links, 1) == [] and outline(links, 2) == [("Training settings", ["lr"])]


@pytest.mark.parametrize("name", ["cells", "residual", "inverted-residual", "transformer"])
def test_no_choice_is_lost(name):
    grammar = Grammar.load(name)
    space = Space(grammar, (40, 1) if name == "transformer" else (16, 16, 1), 3)
    for seed in range(5):
        links = Links(space, random_genotype(grammar, Random(seed)))
        for place, unit in enumerate(links.genotype.units):
            expected = 0
            for gene in unit.genes:
                options = grammar.rules[gene.rule].alternatives
                expected += len(set(map(spell, options))) > 1
                expected += sum(one.low < one.high for one in blocks_of(options[gene.alternative]))
            assert sum(len(group.choices) for group in gene_groups(links, place)) == expected


def test_a_power_of_two_is_chosen_by_its_value(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inspector = Inspector(grammar="cells")
    page = ask(inspector)
    assert ">16</option>" in page and ">32</option>" in page
    for exponent in (4, 5):
        page = ask(inspector, "inspect.set_value", 0, 0, 0, str(exponent))
        assert f"Layer 1: conv 3×3, {2**exponent} filters" in page
    edits = list(inspector.panels["inspect"].edits)
    ask(inspector, "inspect.set_value", 0, 0, 0, "5")  # the same value again
    assert inspector.panels["inspect"].edits == edits


def test_a_block_that_is_too_wide_for_a_card_begins_folded():
    def folded(paths):
        text = "concat " + "(layer:fc num-units:2) " * paths + "layer:fc"
        return Folds().folded(Network(text, (4,), 2), {})

    assert (folded(2), folded(3)) == (set(), {3})
