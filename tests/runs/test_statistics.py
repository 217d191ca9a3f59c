import pytest
from fakes import FakeWorkers
from samples import small_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = small_run(tmp_path_factory.mktemp("statistics"), FakeWorkers())
    run.evolve(5)
    return run


def test_the_fitness_curve_agrees_with_the_table(run):
    fitness = run.table().groupby("generation").fitness
    _, best, median = zip(*run.statistics.fitness(), strict=True)
    assert list(best) == fitness.max().cummax().tolist()
    assert list(median) == pytest.approx(fitness.median().tolist())


def test_the_pareto_front_holds_exactly_those_that_nobody_beats(run):
    points = {(one.parameters, one.fitness) for one in run.individuals}
    unbeaten = [
        p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)
    ]
    front = [(one.parameters, one.fitness) for one in run.statistics.pareto_front()]
    assert front == sorted(unbeaten)


def test_ancestors_reach_back_to_the_first_generation_or_to_a_given_one(run):
    child = run.individuals[-1]
    assert {one.generation for one in run.statistics.ancestors(child)} == {0, 1, 2, 3}
    assert {one.id for one in run.statistics.ancestors(child, since=3)} == set(child.parents)


def test_an_operator_is_credited_with_children_that_beat_all_their_parents(run):
    table = run.table()
    for operator, children, improved in run.statistics.operators():
        own = [
            run[row.id]
            for row in table[table.repeats.isna()].itertuples()
            if operator in row.operators
        ]
        assert children == len(own)
        assert improved == sum(
            all(one.fitness > run[p].fitness for p in one.parents) for one in own
        )


def test_the_share_of_an_alternative_agrees_with_the_phenotypes(run):
    text = " ".join(one.phenotype for one in run.population(0))
    shares = {row.alternative: row.share for row in run.statistics.productions("padding")[:2]}
    assert shares == {word: text.count(word) / text.count("padding:") for word in shares}


def test_diversity_vanishes_without_variation(tmp_path):
    run = small_run(tmp_path, FakeWorkers(), mutation_rate=0, crossover_rate=0, tournament=6)
    assert run.statistics.diversity() == run.statistics.fitness() == []
    run.evolve(2)
    first, second = run.statistics.diversity()
    assert first.distinct == 1 and first.distance > 0.5
    assert (second.distinct, second.distance) == (1 / 6, 0)
