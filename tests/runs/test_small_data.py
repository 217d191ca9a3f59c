"""What a run and a retraining do by default on small data, and what a test figure stands beside."""

import numpy as np
import pytest
from samples import DATA, GRAMMAR, small_run, stripes
from scipy.stats import binomtest

from denser import Data, DenserError, Ensemble, Run, export
from denser.retraining import boosting
from denser.retraining.baselines import baselines
from denser.training import Outcome, find_metric


def held_out(trained):
    return trained.jobs.weights(trained.id, held_out=True)


def test_folds_and_balance_follow_the_data_and_the_fitness(tmp_path, workers):
    small = Run(tmp_path / "small", GRAMMAR, DATA, workers=workers, population=2, fitness="f1")
    small.step()
    assert (workers.tasks[0].folds, workers.tasks[0].balance) == (5, True)
    assert "in 5 folds" in small.description.budget
    assert not small.branch(fitness="accuracy").settings.balance
    assert small.branch(folds=3).pending
    large = Run(tmp_path / "large", GRAMMAR, Data.from_arrays(*stripes(1000)))
    assert (large.settings.folds, large.settings.balance) == (1, False)


def test_ties_go_to_the_lower_loss_and_then_to_the_smaller_network(run, workers):
    workers.answer = lambda task: Outcome(
        "ok", scores={"accuracy": 1.0, "log-loss": task.seed % 2 / 10}
    )
    run.evolve(2, progress=False)
    first = sorted(run.population(0), key=lambda one: (one.loss, one.parameters))
    assert len({one.loss for one in first}) == 2
    assert sorted(run.population(0), key=run.rank) == first
    assert run.population(1)[0].parents == (first[0].id,)  # the elite


def test_on_small_data_a_retraining_is_the_searchs_own_and_ends_in_a_refit(tmp_path, workers):
    run = small_run(tmp_path / "run", workers, folds=5, examples=None, epochs=7)
    run.step()
    trained = run.retrain()
    assert (trained.record.phenotype, trained.record.epochs) == (run.best.phenotype, 7)
    assert trained.weights != held_out(trained)
    assert trained.further(2).record.refit and workers.tasks[-1].weights == held_out(trained)

    both = Ensemble([trained, run.retrain(refit=False)])
    both.validate()
    assert workers.tasks[-2].weights == held_out(trained)
    both.test()
    assert workers.tasks[-2].weights == trained.weights
    packed = Run.open(export(run, tmp_path / "run.zip", models=True))
    assert held_out(packed.retraining(1)) == held_out(trained)


def test_spare_minutes_also_go_into_a_short_training_unless_shifts_prevent_overfitting(
    tmp_path, workers
):
    run = Run(tmp_path / "run", GRAMMAR, Data.from_arrays(*stripes(1000)), workers=workers)
    run.step()
    trained = run.retrain(minutes=5)
    assert workers.tasks[-1].short_epochs == run.retrain().record.epochs
    assert not trained.further(3).record.short_epochs
    assert not run.retrain("layer:fc augment:shift by:1", minutes=5).record.short_epochs
    assert not run.retrain(minutes=6, recipe="modern").record.short_epochs
    assert not run.retrain(minutes=5, epochs=500).record.short_epochs


def test_on_larger_data_the_searchs_training_stands_by(tmp_path, workers):
    data = Data.from_arrays(*stripes(1000))
    run = Run(tmp_path / "run", GRAMMAR, data, workers=workers, population=2, epochs=3)
    run.step()
    assert not run.retrain(epochs=1).record.fallback
    assert not run.retrain(recipe="modern").record.fallback
    workers.answer = lambda task: Outcome(
        "ok", scores={"accuracy": 0.9}, model=b"weights", fell_back=True
    )
    [trained] = run.retrain_many(seeds=1, seed=5).members
    assert "muon" in trained.record.planned and trained.record.fallback.epochs == 3
    assert (trained.record.recipe, trained.record.phenotype) == ("as-evolved", run.best.phenotype)
    assert run.retrain_many(seeds=1, seed=5).members == [trained]


def test_a_network_that_loses_to_a_linear_model_is_told_so_everywhere(run, tmp_path):
    run.step()
    report = run.retrain().test()
    assert report.interval == pytest.approx(
        binomtest(45, 60).proportion_ci(method="wilson"), abs=1e-4
    )
    assert [one.score for one in report.baselines] == pytest.approx([1 / 3, 1])
    assert report.verdict == "The model does not beat a linear model."
    assert report.verdict in str(report) and report.reach in str(run.result)
    assert report.verdict in export(run, tmp_path / "report.html").read_text("utf-8")


def test_the_linear_baseline_weights_the_classes_if_the_network_did():
    y = (np.arange(1500) % 25 == 0).astype(int)
    data = Data.from_arrays(np.random.default_rng(0).normal(size=(1500, 3)) + 0.9 * y[:, None], y)
    metric = find_metric("balanced-accuracy", 2)
    plain, weighted = (
        metric(data.test.y, baselines(data, True, on)[1].outputs) for on in (False, True)
    )
    assert weighted > plain + 0.1


def test_only_a_table_of_modest_size_is_compared_with_boosting(monkeypatch):
    x = np.random.default_rng(0).normal(size=(500, 4))
    y = (x[:, 0] * x[:, 1] > 0).astype(int)  # no straight line separates these classes

    def rivals(x, y, **options):
        data = Data.from_arrays(x, y, **options)
        return data, baselines(data, False, False)

    data, (_, linear, trees) = rivals(x, y)
    accuracy = find_metric("accuracy", 2)
    assert accuracy(data.test.y, trees.outputs) > 0.85 > 0.7 > accuracy(data.test.y, linear.outputs)
    data, (_, linear, trees) = rivals(x, np.abs(x[:, 0]))
    error = find_metric("rmse", 1)
    assert error(data.test.y, trees.outputs) < 0.5 * error(data.test.y, linear.outputs)

    assert len(rivals(x, y, kind="signal")[1]) == 2
    assert len(rivals(x, np.arange(500) % 31, task="classification")[1]) == 2
    monkeypatch.setattr(boosting, "MOST_NUMBERS_SEARCHED", 400)
    assert rivals(x, y)[1][2].name == "gradient boosting on 100 examples"


def test_a_keras_model_is_no_network(run):
    class Model:
        def count_params(self): ...

    for model in (Model(), "model.keras"):
        with pytest.raises(DenserError, match="This is a Keras model"):
            run.retrain(model)


@pytest.mark.parametrize(
    ("settings", "skips"),
    [({}, True), ({"all_folds": True}, False), ({"objectives": ["accuracy", "flops"]}, False)],
)
def test_the_fitness_to_beat_is_the_best_of_the_earlier_generations(
    tmp_path, workers, settings, skips
):
    run = Run(tmp_path, GRAMMAR, DATA, workers=workers, **settings)
    run.evolve(1, progress=False)
    best, first = run.best.fitness, len(workers.tasks)
    run.evolve(2, progress=False)
    assert {task.to_beat for task in workers.tasks[:first]} == {None}
    assert {task.to_beat for task in workers.tasks[first:]} == {best if skips else None}
