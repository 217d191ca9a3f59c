from xml.etree import ElementTree

import pytest
from samples import TALK, edited

from denser import Grammar, Network
from denser.figures import charts
from denser.figures.family import draw_family
from denser.figures.network import differences, draw_network
from denser.figures.rules import draw_rules


def words(svg):
    return " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


def test_a_graph_shows_shapes_and_merges():
    text = words(draw_network(Network(TALK.read_text("utf-8"), (32, 32, 3))))
    assert "1×1×218" in text and "add the input of layer" in text


def test_a_difference_is_told_in_words_too():
    before = Network("layer:fc num-units:4 layer:fc num-units:2", (3,))
    after = Network("layer:fc num-units:5 layer:batch-norm layer:fc num-units:2", (3,))
    text = words(draw_network(after, differences(before, after)[1]))
    assert "num-units 4 → 5" in text and "+ new" in text


@pytest.mark.parametrize("name", [r"a\N\l", "a&amp;b", 'a"b', "$x_1$", "größe"])
def test_a_rules_name_stays_text(name):
    assert f"<{name}>" in words(draw_rules(Grammar.parse(edited("<act>", f"<{name}>"))))


def test_a_chart_knows_where_its_individuals_are(run):
    run.evolve(3, progress=False)
    chart = charts.fitness_chart(run, (400, 200))
    x, y = chart.pixels(run.individuals).T
    assert ((x > 0) & (x < 400) & (y > 0) & (y < 200)).all()
    assert y.argmin() == run.best.id
    assert "best" in words(chart.svg())


def test_the_family_tree_has_everyone(run):
    run.evolve(3, progress=False)
    assert draw_family(run, run.best).count("data-individual") == len(run.individuals)
