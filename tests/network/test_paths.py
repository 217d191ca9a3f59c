from random import Random
from xml.etree import ElementTree

import pytest
from samples import BRANCHING

from benchmarks.macro import GRAMMAR as MACRO
from benchmarks.macro import network_of
from denser import DenserError, Grammar, Network, Space, survey
from denser.figures.network import differences, draw_network
from denser.genotype import Skip, expand, random_genotype, set_value
from denser.genotype.genotype import Genotype
from denser.network import compare

CONV = "layer:conv filter-shape:1 num-filters:"


def shapes(text, shape=(8, 8, 6)):
    return [layer.shape for layer in Network(text, shape).layers]


def grammar_of(body, more=""):
    return Grammar.parse(
        f"<network> ::= <body>{{1,3}} <out>\n<body> ::= {body}\n<out> ::= layer:fc\n<conv> ::= layer:conv filter-shape:1 [num-filters,int,1,1,999]\n{more}"
    )


def test_paths_nest_and_each_begins_at_its_blocks_input():
    text = f"{CONV}4 concat (sum ({CONV}4 {CONV}4) (layer:identity)) ({CONV}3) {CONV}2"
    network = Network(text, (8, 8, 6))
    assert [one.inputs for one in network.layers] == [
        (-1,),
        (0,),
        (1,),
        (0,),
        (2, 3),
        (0,),
        (4, 5),
        (6,),
    ]
    assert network.layers[6].shape == (8, 8, 7)
    assert str(network.phenotype) == f"{text} learning:adam"


def test_a_relative_width_counts_the_channels_that_enter_the_innermost_path():
    gate = "layer:global-pool-avg layer:fc num-units:0.25x layer:fc num-units:1x"
    found = shapes(f"block ({CONV}3x product (layer:identity) ({gate}) {CONV}2x) {CONV}0.5x")
    assert [shape[-1] for shape in found] == [18, 18, 18, 5, 18, 18, 12, 12, 6]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"sum ({CONV}4) (layer:identity)", "8×8×4 and 8×8×6, and it needs equal shapes"),
        (f"concat ({CONV}4 stride:2) (layer:identity)", "only their channels may differ"),
        (f"{CONV}4 stride:2 dilation:2", "both a stride and a dilation"),
        ("layer:conv-depthwise filter-shape:5 dilation:2", "9×9 window is larger than"),
        ("layer:global-pool-avg layer:attention", "needs a signal or an image"),
    ],
)
def test_what_cannot_be_joined_or_built_is_a_fault_that_can_be_drawn(text, reason):
    network = Network(f"{text} {CONV}2x layer:fc num-units:0.5x", (8, 8, 6))
    assert reason in network.fault.reason
    assert "2x filters" in draw_network(network)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sum (layer:identity", "1:5: This \\( has no matching"),
        ("sum () layer:fc", "1:6: This path is empty"),
        ("sum layer:fc", "1:1: sum has no parallel path"),
        ("(layer:identity)", "1:1: A parallel path needs a join"),
        ("block (layer:identity) act:relu", "1:24: act does not belong to any layer"),
        ("block (layer:identity learning:adam)", "A parallel path cannot contain"),
        ("block (" * 300, "nested 200 deep at most"),
    ],
    ids=range(7),
)
def test_faulty_brackets_are_told_with_their_place(text, message):
    with pytest.raises(DenserError, match=message):
        Network(text, (4,))


def filters(grammar, genotype):
    layers = Network.decode(grammar, genotype, (4, 4, 1), 2).layers
    return [one.properties["num-filters"] for one in layers if one.kind == "conv"]


def one_unit(grammar, seed=0):
    return random_genotype(grammar, Random(seed), {"body": (1,)})


def test_fresh_copies_differ_and_shared_ones_mutate_together():
    fresh, shared = grammar_of("<conv>{3}"), grammar_of("<conv>*{3}")
    assert len(set(filters(fresh, one_unit(fresh)))) == 3
    mutant, _ = set_value(shared, one_unit(shared), 1, 1, 0, 0, 7)
    assert filters(shared, mutant) == [7, 7, 7]
    assert Network.decode(shared, mutant, (4, 4, 1), 2).sharing[0] == [1, 2]
    steps = [" ".join(map(str, step.form)) for step in expand(shared, mutant.units[0])]
    assert steps == ["<conv> <conv> <conv>", " ".join([f"{CONV}7"] * 3)]


def test_another_number_of_paths_leaves_all_other_genes_as_they_are():
    grammar = grammar_of("concat (<conv>){1,4} <conv>")
    parent, _ = set_value(grammar, one_unit(grammar), 1, 0, 0, 0, 2)
    a, b, last = filters(grammar, parent)
    wider, change = set_value(grammar, parent, 1, 0, 0, 0, 3, Random(5))
    assert change.sentence == "In unit 1 (concat, conv), number of <conv> changed from 2 to 3."
    assert [filters(grammar, wider)[n] for n in (0, 1, 3)] == [a, b, last]
    assert filters(grammar, set_value(grammar, parent, 1, 0, 0, 0, 1)[0]) == [a, last]
    rows = compare(*(Network.decode(grammar, one, (4, 4, 1), 2) for one in (parent, wider)))
    assert [(row.status, row.keys) for row in rows if row.status != "same"] == [
        ("added", ()),
        ("changed", ("paths 2 → 3",)),
    ]


def test_a_skip_connection_feeds_all_paths_of_a_unit():
    grammar = grammar_of("concat (<conv>){2}")
    genotype = random_genotype(grammar, Random(0), {"body": (2,)})
    network = Network.decode(
        grammar, Genotype(genotype.modules, frozenset({Skip(-1, 1)})), (4, 4, 1), 2
    )
    assert [one.inputs for one in network.layers[3:6]] == [(2, -1), (2, -1), (3, 4)]
    assert "concat input:2,-1 (" in str(network.phenotype)


def test_the_survey_counts_repetitions_and_blames_the_join():
    found = survey(Space(grammar_of("sum (<conv>) (layer:identity)"), (4, 4, 1), 2), 20)
    assert (
        "join parallel paths of different shapes, most often because of sum in <body>, line 2"
        in str(found.blames[0])
    )
    sizes = {"<a>{1,2}": 6, "<a>*{1,2}": 4, "sum (<a>){2}": 4}
    for body, each in sizes.items():
        grammar = grammar_of(body, "<a> ::= layer:identity | layer:batch-norm")
        assert survey(Space(grammar, (4,), 2), 1).size == str(each + each**2 + each**3)


def classes(svg):
    return [
        node.get("class").split()[1:]
        for node in ElementTree.fromstring(svg).iter()
        if "node" in node.get("class", "")
    ]


def test_a_folded_block_is_one_box_that_stands_for_its_layers_and_their_changes():
    before, after = (
        Network(f"sum ({CONV}6 act:{act}) (layer:identity) layer:fc", (8, 8, 6), 2)
        for act in ("relu", "elu")
    )
    marks = differences(before, after)[1]
    assert ["fold-2"] in classes(draw_network(after, marks, folded=set()))
    folded = draw_network(after, marks, folded={2})
    assert ["part-2", "part-0", "part-1", "marked", "fold-2"] in classes(folded)
    assert "changed in 1 layer" in folded and "fold" not in draw_network(after)


def test_any_network_with_paths_can_be_drawn_folded_or_not():
    for seed in range(15):
        network = Network.decode(BRANCHING, random_genotype(BRANCHING, Random(seed)), (8, 8, 1), 3)
        for folded in (None, {one.index for one in network.layers[::2] if one.is_join}):
            drawn = {name for node in classes(draw_network(network, None, folded)) for name in node}
            assert drawn >= {f"part-{n}" for n in range(len(network.layers) + 1)}


def test_a_short_grammar_gives_the_space_of_nas_bench_macro():
    """`benchmarks.macro` compares all 6,561 with the table by Su and others."""
    assert len(MACRO.text.splitlines()) <= 30
    assert survey(Space(MACRO, (32, 32, 3), 10), 1).size == "6,561"
    published = {"00000000": 387882, "11111111": 1588874, "21012012": 1994922, "22222222": 2932586}
    assert {blocks: network_of(blocks).parameters for blocks in published} == published
