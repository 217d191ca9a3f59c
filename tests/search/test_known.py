"""Known networks in generation 0, and the network families that they stand for."""

import tomllib

import pytest
from samples import DATA, GRAMMAR

from denser import Grammar, Run, Space
from denser.grammar import SHIPPED_FOLDER
from denser.network.families import family_of
from denser.search import Candidate, budget
from denser.search.candidate import Origin
from denser.search.known import known_in, with_known_networks

KNOWN = tomllib.loads((SHIPPED_FOLDER / "known.toml").read_text("utf-8"))


def kinds(run):
    run.evolve(1, progress=False)
    return [one.origin.kind for one in run.population(0)]


@pytest.mark.parametrize(
    ("grammar", "kind", "shape"),
    [("grid", "image", (9, 30, 2)), ("signal", "signal", (20, 3)), ("table", "table", (5,))],
)
def test_each_default_grammar_produces_all_its_known_networks(grammar, kind, shape):
    space = Space(Grammar.load(grammar), shape, 3)
    found = [space.outline(one.genotype) for one in known_in(space.grammar, len(shape))]
    assert len(found) == len(KNOWN[kind])
    assert not any(one.fault for one in found)
    assert len({family_of(one.phenotype) for one in found}) > 1


def test_they_take_at_most_half_of_the_random_places(tmp_path, workers):
    def first(name, grammar="grid", **settings):
        return kinds(Run(tmp_path / name, grammar, DATA, workers=workers, **settings))

    assert first("usual") == ["known"] * 5 + ["random"] * 7
    assert first("small", population=4) == ["known"] * 2 + ["random"] * 2
    assert first("off", known=False) == first("own", GRAMMAR) == ["random"] * 12
    assert 0 < first("limited", max_parameters=40_000).count("known") < 5
    mine = KNOWN["image"]["A sequence of rows, with 1-D convolutions"].replace("64", "48")
    assert first("mine", population=3, initial=[mine]) == ["initial", "known", "random"]


def test_they_never_replace_a_network_that_a_strategy_has_built():
    space = Space(Grammar.load("table"), (5,), 3)
    built = [Candidate(known_in(space.grammar, 1)[-1].genotype, Origin("built"))] * 6
    assert with_known_networks(space, built) == built


def test_the_families_are_listed_with_the_winner_first(tmp_path, workers):
    run = Run(tmp_path, "grid", DATA, workers=workers)
    run.evolve(2, progress=False)
    rows = run.statistics.families()
    assert rows[0].best.fitness == run.best.fitness
    assert sum(row.networks for row in rows) == len(run.statistics.fittest())
    names = {"Convolutional", "Sequence of rows", "Sequence of columns", "Dense"}
    assert {row.family for row in rows} == names


def test_cheap_families_do_not_shorten_the_training_of_convolutional_networks():
    space = Space(Grammar.load("grid"), (32, 32, 3), 10)
    small_cnn = space.outline(known_in(space.grammar, 3)[0].genotype)
    assert budget.flops_quantile(space, 0.5) > small_cnn.flops
