"""No strategy spends a place on a known network while new ones are in reach."""

import pytest

from denser import Config, NoScore, Run, register_evaluator, register_strategy
from denser.grammar import Grammar
from denser.search import STRATEGIES

# 3⁴ = 81 networks, on a slope that draws every strategy to one corner.
GRAMMAR = Grammar.parse("""
<network> ::= <hidden>{4,4} <output>
<hidden> ::= layer:fc num-units:1 | layer:fc num-units:2 | layer:fc num-units:3
<output> ::= layer:fc
""")


@pytest.fixture(autouse=True)
def slope(forget):
    register_evaluator(
        "slope", lambda network, seed: network.parameters, input_shape=(2,), outputs=2
    )


def known_newcomers(run):
    born = [one for one in run.individuals if one.origin.kind in ("bred", "random")]
    return [one for one in born if one.evaluation.repeats is not None]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_newcomer_is_new_and_the_search_ends_only_when_the_space_is_used_up(
    tmp_path, strategy
):
    run = Run(tmp_path, GRAMMAR, evaluator="slope", strategy=strategy)
    run.evolve(evaluations=40, progress=False)
    assert not known_newcomers(run)
    run.evolve(evaluations=81, progress=False)
    assert run.evaluations >= 80


def test_with_revisit_children_are_left_as_the_operators_made_them(tmp_path):
    run = Run(tmp_path, GRAMMAR, evaluator="slope", revisit=True)
    run.evolve(8, progress=False)
    assert len(known_newcomers(run)) > 20


def test_the_preset_paper_revisits():
    assert Config.load("paper").settings["revisit"]


def test_mutations_that_are_turned_off_stay_off(tmp_path):
    def operators(name, **settings):
        run = Run(tmp_path / name, evaluator="mnist1d", **settings)
        run.evolve(15, progress=False)
        return {change.operator for one in run.individuals for change in one.origin.changes}

    assert operators("ga", mutation_rate=0) == {"one-point", "bit-mask"}
    assert operators("es", strategy="es", add_layer=0, remove_layer=0, levels_back=1) == {
        "change-alternative"
    }


def test_a_strategy_can_claim_each_new_mutant_once(tmp_path):
    def picky(search):
        if not search.history:
            return [search.random()]
        brood = [search.mutate(search.best), search.renew(search.best)]
        return [
            child for child in [*brood, *brood, search.keep(search.best)] if search.claim(child)
        ]

    register_strategy("picky", picky)
    run = Run(tmp_path, GRAMMAR, evaluator="slope", strategy="picky")
    run.evolve(3, progress=False)
    assert run.evaluations == len(run.individuals) == 5


def test_a_search_in_which_every_network_is_refused_ends(tmp_path, capsys):
    def never(network, seed):
        raise NoScore("Not this one.")

    register_evaluator("never", never, input_shape=(9,), outputs=2)
    run = Run(tmp_path, "table", evaluator="never")
    run.evolve(evaluations=10, progress=False)
    assert run.generations == 20
    assert "is that of #0: Not this one." in capsys.readouterr().err
