from itertools import product

import numpy as np
import own_code
import pytest
from fakes import FakeWorkers
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting
from samples import DATA, GRAMMAR

from denser import DenserError, Run, register_evaluator
from denser.search import pareto

BOTH = ["accuracy", "parameters"]


@pytest.mark.parametrize("objectives", [2, 3, 4])
@pytest.mark.parametrize("levels", [4, 10**9], ids=["with ties", "without"])
def test_the_sorting_is_pymoos(objectives, levels):
    for seed in range(5):
        points = np.random.default_rng(seed).integers(0, levels, (40, objectives)) / levels
        theirs = NonDominatedSorting().do(-points)  # pymoo minimises
        assert pareto.fronts(points) == [sorted(front) for front in theirs]


@pytest.mark.parametrize("objectives", [1, 2, 3, 4, 5])
def test_the_hypervolume_is_the_number_of_dominated_cells_of_a_grid(objectives):
    cells = np.array(list(product(range(1, 6), repeat=objectives)))  # by their upper corners
    points = np.random.default_rng(0).integers(0, 6, (40, objectives)).astype(float)
    volume = 0.0
    for n in range(len(points)):
        dominated = (points[:n, None] >= cells).all(axis=2).any(axis=0)
        assert pareto.hypervolume(points[:n], [0] * objectives) == volume == dominated.sum()
        past_two = dominated & (cells > 2).all(axis=1)
        assert pareto.hypervolume(points[:n], [2] * objectives) == past_two.sum()
        volume += pareto.added_volume(points[:n], points[n])


def test_the_crowding_distance_is_pymoos_which_takes_the_mean_where_deb_sums():
    points = np.random.default_rng(0).random((200, 3))
    front = points[pareto.front(points)]
    assert pareto.crowding(front) == pytest.approx(3 * calc_crowding_distance(-front))


def test_the_front_is_what_nobody_beats_and_it_only_advances(judged, landscape):
    (run := judged(evaluator=landscape, objectives=BOTH)).evolve(8)
    assert (run.settings.strategy, run.settings.fitness) == ("nsga2", "accuracy")
    points = {(one.fitness, one.parameters) for one in run.individuals}
    unbeaten = {
        (f, p)
        for f, p in points
        if not any(g >= f and q <= p and (g, q) != (f, p) for g, q in points)
    }
    assert [(one.fitness, one.parameters) for one in run.front] == sorted(unbeaten, reverse=True)
    volumes = [run.statistics.hypervolume((0, 20_000), generation) for generation in range(8)]
    assert volumes == sorted(volumes) and volumes[0] < volumes[-1]


def test_nsga2_finds_a_better_front_than_random_search(judged, landscape):
    def volume(strategy, seed):
        run = judged(f"{strategy}{seed}", landscape, strategy=strategy, objectives=BOTH, seed=seed)
        run.evolve(evaluations=120)
        return run.statistics.hypervolume((0.5, 3000))

    assert min(volume("nsga2", seed) for seed in range(3)) > max(
        volume("random", seed) for seed in range(3)
    )


def test_any_named_score_can_be_an_objective(judged):
    def judge(network, seed):
        return {"accuracy": own_code.accuracy(network), "latency": len(network.layers)}

    register_evaluator("judge", judge, better={"latency": "lower"}, **own_code.SHAPE)
    (run := judged(objectives="accuracy, latency", lengths="full")).evolve(5)
    assert [one.scores["latency"] for one in run.front] == [5, 4, 3, 2]
    assert run.best is run.front[0]


def test_a_training_measures_each_metric_that_is_an_objective(tmp_path):
    run = Run(
        tmp_path, GRAMMAR, DATA, workers=FakeWorkers(), objectives=["flops", "f1", "accuracy"]
    )
    run.evolve(2)
    assert run.objective.name == "f1" and run.best.scores.keys() == {"f1", "accuracy", "log-loss"}
    assert Run(tmp_path, objectives=["FLOPs", "f1", "accuracy"]) is run
    assert run.retrain(run.front[-1], epochs=1).status == "ok"


def test_nsga2_alone_trades_the_fitness_off_against_the_weights(judged):
    assert judged(strategy="nsga2").settings.objectives == ("score", "parameters")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objectives": ["accuracy", "weights"]}, "no score weights.*can also be: parameters"),
        ({"objectives": ["flops", "parameters"]}, "must include the fitness"),
        ({"fitness": "parameters"}, "is a size"),
    ],
)
def test_faulty_objectives_are_refused(judged, landscape, settings, message):
    with pytest.raises(DenserError, match=message):
        judged(evaluator=landscape, **settings)


def test_a_branch_keeps_the_whole_front(judged, landscape):
    (run := judged(evaluator=landscape, objectives=BOTH)).evolve(2)
    assert {one.phenotype for one in run.branch().front} == {one.phenotype for one in run.front}
