from random import Random

import pytest
from samples import GRAMMAR, SETTINGS

from denser import DenserError, Settings, Space
from denser.genotype import random_genotype
from denser.search import STRATEGIES, Member, Search, budget, next_generation

SPACE = Space(GRAMMAR, (8, 8, 1), 3)


def ask(last=(), generation=1, space=SPACE, **changes):
    settings = Settings.read(SETTINGS | changes)
    return next_generation(Search(space, settings, generation, history=last, latest=last))


@pytest.fixture
def last():
    """The higher the id, the fitter."""
    first = enumerate(ask(generation=0))
    return [
        Member(id, one.genotype, id / 10, phenotype=str(id), objectives=(id, 0))
        for id, one in first
    ]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_strategy_is_a_pure_function_of_its_arguments(last, strategy):
    answer = ask(last, strategy=strategy)
    assert len(answer) == {"es": 7, "aging": 4, "guided": 4, "nsga2": 12}.get(
        strategy, SETTINGS["population"]
    )
    assert answer == ask(last, strategy=strategy)
    assert answer != ask(last, strategy=strategy, seed=2)
    assert answer != ask(last, strategy=strategy, generation=2)


def test_random_search_learns_nothing_from_the_last_generation(last):
    assert ask(last, strategy="random") == ask(strategy="random")


@pytest.mark.parametrize(
    ("elite", "population", "ids"), [(0.01, 6, [5]), (0.3, 10, [5, 4, 3]), (0, 6, []), (0.5, 1, [])]
)
def test_the_elite_is_copied_unchanged(last, elite, population, ids):
    answer = ask(last, elite=elite, population=population)
    copies = [(one.origin.parents, one.genotype) for one in answer if one.origin.kind == "elite"]
    assert copies == [((id,), last[id].genotype) for id in ids]


def test_a_childs_parents_are_the_winners_of_its_tournaments(last):
    for _, origin in ask(last, elite=0, population=30):
        assert origin.parents == tuple(max(one.entrants) for one in origin.tournaments)
        assert all(len(set(one.entrants)) == 3 for one in origin.tournaments)
        assert len(origin.parents) == (2 if origin.crossover else 1)


def test_without_crossover_and_mutation_a_child_is_its_parent(last):
    for genotype, origin in ask(last, crossover_rate=0, mutation_rate=0):
        assert (genotype, origin.changes) == (last[origin.parents[0]].genotype, ())


def test_an_invalid_network_is_drawn_again_and_the_reason_is_kept():
    space = Space(GRAMMAR, (3, 3, 1), 3)
    answer = ask(space=space, population=20)
    assert not any(space.fault(one.genotype) for one in answer)
    assert any("is larger than" in reason for one in answer for reason in one.origin.rejections)


def test_evolution_beats_random_search_on_a_smooth_landscape():
    def best(strategy):
        last, scores = [], []
        for generation in range(12):
            answer = ask(last, generation, strategy=strategy, population=12)
            sizes = [SPACE.network(one.genotype).flops for one in answer]
            last = [Member(n, one.genotype, sizes[n]) for n, one in enumerate(answer)]
            scores += sizes
        return max(scores)

    assert best("ga") > best("random")


def test_first_networks_are_short_unless_full_lengths_are_asked_for():
    def lengths(kind):
        drawn = [random_genotype(GRAMMAR, Random(seed), kind) for seed in range(50)]
        return [{len(one.modules[module]) for one in drawn} for module in (0, 1)]

    assert lengths("short") == [{2, 3, 4}, {1}]
    assert lengths("full") == [{1, 2, 3, 4}, {0, 1, 2}]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"populaton": 5}, "no setting populaton. Did you mean population"),
        ({"population": 0}, "population cannot be 0"),
        ({"population": "2**3"}, r"population cannot be '2\*\*3'"),
        ({"mutation_rate": float("nan")}, "mutation_rate cannot be nan"),
        ({"strategy": "best"}, "not registered.*The choices are: .*ga"),
    ],
)
def test_a_bad_setting_is_named(values, message):
    with pytest.raises(DenserError, match=message):
        Settings.read(values)


def test_the_budget_never_asks_for_more_examples_than_there_are():
    settings = budget.fill(Settings(examples=500), 200, lambda share: 1000)
    assert settings.examples == 200 and settings.epochs >= 1
