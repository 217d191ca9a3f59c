import statistics

import numpy as np
import pytest
from fakes import eventually
from samples import DATA, stripes

from denser import Data, DenserError, Ensemble
from denser.training import Progress


@pytest.fixture
def run(run):
    run.step()
    return run


def test_several_seeds_give_a_mean_and_a_spread_and_the_same_call_trains_nothing_again(
    run, workers
):
    ensemble = run.retrain_many([0, 1], seeds=3, epochs=2)
    assert len({task.seed for task in workers.tasks[-3:]}) == 3
    workers.answer = lambda task: np.random.default_rng(
        len(task.phenotype) + task.weights[-1]
    ).random((60, 3))
    scores = [one.test().accuracy for one in ensemble.members[:3]]
    assert ensemble.spread("test")["#0"] == pytest.approx(
        (statistics.mean(scores), statistics.stdev(scores), 3)
    )

    together = np.mean([workers.answer(task) for task in workers.tasks[-6:]], axis=0)
    assert ensemble.test().accuracy == (together.argmax(axis=1) == DATA.test.y).mean()
    spent = len(workers.tasks)
    assert run.retrain_many([0, 1], seeds=3, epochs=2).test() == ensemble.test()
    assert len(workers.tasks) == spent


def test_an_ensemble_needs_the_same_data_and_copies_need_augmentation(run):
    own, other = (run.retrain(epochs=1, data=d) for d in (DATA, Data.from_arrays(*stripes(90))))
    with pytest.raises(DenserError, match="same data"):
        Ensemble([own, other])
    with pytest.raises(DenserError, match="was trained with no augmentation"):
        own.test(copies=5)


def test_a_retraining_that_was_cut_short_goes_on_from_its_checkpoint(run, workers, reopen):
    workers.hold()
    first = run.retrain(epochs=9, wait=False)
    eventually(lambda: first.status == "training")
    first.job.advance(Progress(0.5, 1, (), b"half way"))
    again = reopen(run, type(workers)())  # as after a kill
    first.cancel()
    assert again.retrainings[0].resumable
    resumed = again.retrain(epochs=9)
    assert (resumed.id, again.compute.workers.tasks[0].resume) == (1, b"half way")
    assert [path.name for path in (again.path / "models").iterdir()] == ["retraining-1.keras"]


def test_a_phenotype_is_retrained_on_resized_images_where_it_does_not_fit(run):
    trained = run.retrain(
        "layer:conv num-filters:2 filter-shape:9 layer:batch-norm layer:fc input:1,-1", epochs=1
    )
    assert [layer.kind for layer in trained.network.layers][:2] == ["resize", "conv"]
    assert (trained.individual, trained.network.layers[-1].inputs) == (None, (2, 0))
    assert run.retrain("talk", epochs=1).record.name == "talk"


def test_the_seeds_count_up_from_the_one_that_is_given(run):
    first, later = (run.retrain_many(seeds=2, seed=seed, epochs=1) for seed in (0, 7))
    assert [one.record.seed for one in first.members + later.members] == [0, 1, 7, 8]
