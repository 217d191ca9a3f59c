"""Every line and box of a picture can be told from the others, and stays on the picture."""

import json
from itertools import product
from random import Random

import pytest
from matplotlib.text import Text

from denser import Grammar, Network, Run
from denser.figures import charts
from denser.figures.alternatives import alternative_labels
from denser.figures.dot import lay_out
from denser.figures.network import draw_network, network_source
from denser.grammar import Block, Rule, Span, Terminal, shipped_grammars

SPAN = Span(1, 1, 2)


def labels(*alternatives):
    return list(alternative_labels(Rule("rule", alternatives, SPAN)).values())


def test_long_alternatives_are_labelled_by_the_part_that_differs():
    def of(grammar, rule):
        return list(alternative_labels(Grammar.load(grammar).rules[rule]).values())

    assert of("mnist1d", "features") == [
        "layer:conv1d … filter-shape:1 …",
        "layer:conv1d … filter-shape:3 …",
        "<pooling> kernel-size:2",
    ]
    assert of("image", "halve") == [
        "… filter-shape:3 … layer:pool-max …",
        "… filter-shape:2 stride:2 …",
    ]


def test_different_alternatives_never_share_a_label():
    for rule in (r for name in shipped_grammars() for r in Grammar.load(name).rules.values()):
        found = alternative_labels(rule)
        assert len(set(found.values())) == len(found)
    words = [Terminal("a-rather-long-key", value, SPAN) for value in "ab"]
    options = [option for length in range(1, 6) for option in product(words, repeat=length)]
    for seed in range(200):
        assert len(set(labels(*Random(seed).sample(options, 5)))) == 5
    ranges = [(Block("lr", kind, 1, 0.1, 0.9, SPAN),) for kind in ("float", "logfloat")]
    assert len(set(labels(*ranges))) == 2


def test_a_range_of_powers_of_two_shows_the_values_and_not_the_exponents():
    assert labels((Block("num-filters", "int_power2", 1, 4, 5, SPAN),)) == ["num-filters:16–32"]


@pytest.mark.parametrize("size", [(380, 140), (570, 240)])
def test_the_labels_of_a_chart_are_whole_and_apart(tmp_path, size):
    run = Run(tmp_path / "run", evaluator="mnist1d")
    run.evolve(3, progress=False)
    productions = charts.production_chart(run, "features", size)
    assert len({text.get_text() for text in productions.axes.texts}) == 3
    for chart in (productions, charts.fitness_chart(run, size), charts.diversity_chart(run, size)):
        chart.figure.draw_without_rendering()
        legend = chart.axes.get_legend()
        texts: list[Text] = [*chart.figure.texts, *chart.axes.texts]
        boxes = [one.get_window_extent() for one in texts + (legend.get_texts() if legend else [])]
        assert all(box.x0 >= 0 and box.x1 <= size[0] for box in boxes)
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("paths", [2, 3, 4])
def test_repeated_blocks_stand_below_each_other(paths):
    conv = "layer:conv num-filters:4 filter-shape:1"
    block = f"block (concat ({conv}) {f'({conv} {conv}) ' * (paths - 1)}{conv}) "
    network = Network(block * 5 + "layer:fc", (8, 8, 1), 2)
    nodes = json.loads(lay_out(network_source(network, {}), "json0"))["objects"]
    across = [float(node["pos"].split(",")[0]) for node in nodes if node.get("group") == "main"]
    assert max(across) - min(across) < 10


def test_a_box_names_its_numbers():
    svg = draw_network(Network("layer:fc learning:adam lr:0.01 flip:False", (3,), 2))
    for words in ("Layer 1", "output 2 · 8 parameters", "learning rate 0.01 · flip off"):
        assert words in svg
