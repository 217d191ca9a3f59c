"""Folds, balanced classes, the best epoch, the fallback and the refit, in real trainings."""

import numpy as np
import pytest
from samples import DATA
from sklearn import metrics

from denser import Data
from denser.training import Outcome, Request, find_metric, protocol
from denser.training.failures import Diverged
from denser.training.request import Fallback

LINEAR = "layer:fc learning:adam lr:0.05 batch_size:32"
WIDE = "layer:fc num-units:256 act:relu layer:fc learning:adam lr:0.02 batch_size:32"
RNG = np.random.default_rng(0)


def train(phenotype, epochs, data, **options):
    return Request(phenotype, 0, epochs, **options)(data.for_training(), lambda progress: None)


@pytest.fixture
def seen(monkeypatch):
    """The data of each training."""
    seen, real = [], protocol.train
    monkeypatch.setattr(protocol, "train", lambda *given: seen.append(given[1]) or real(*given))
    return seen


def test_folds_do_not_reward_knowing_a_group_by_heart(seen):
    groups = np.arange(240) // 6
    x = RNG.normal(size=(40, 12))[groups] + RNG.normal(size=(240, 12)) / 20
    y = RNG.integers(2, size=40)[groups]
    assert train(WIDE, 8, Data.from_arrays(x, y), folds=3).fitness > 0.95
    assert train(WIDE, 8, Data.from_arrays(x, y, groups=groups), folds=3).fitness < 0.75
    assert sum(len(fold.validation) for fold in seen[:3]) == 192 and len(seen) == 6


def test_a_rare_class_is_learned_if_the_classes_are_balanced():
    y = (np.arange(1500) % 25 == 0).astype(int)
    data = Data.from_arrays(RNG.normal(size=(1500, 3)) + 0.9 * y[:, None], y)
    options = {"metrics": (find_metric("balanced-accuracy", 2),)}
    plain, balanced = (
        train(LINEAR, 5, data, balance=on, **options).fitness for on in (False, True)
    )
    assert plain < 0.65 < 0.7 < balanced


def test_a_training_that_learns_noise_goes_back_to_its_best_epoch_and_refits_for_as_long(seen):
    x = np.random.default_rng(1).normal(size=(400, 6))
    data = Data.from_arrays(x, x[:, 0] + 2 * np.random.default_rng(2).normal(size=400))
    result = train(WIDE, 60, data, follow=True, keep_best=True, refit=True, keep=True)
    scores = [point.validation for point in result.curve if point.validation]
    assert result.fitness == pytest.approx(min(scores)) and result.fitness < scores[-1]
    assert f"kept epoch {result.kept_epoch}" in result.reason
    assert [len(one.train) for one in seen] == [240, 320] and result.refitted != result.model
    assert result.refit_epochs == result.kept_epoch < 60


def test_early_stopping_tells_the_epoch_that_it_kept_and_the_refit_trains_as_long():
    x = np.random.default_rng(1).normal(size=(400, 6))
    data = Data.from_arrays(x, x[:, 0] + 2 * np.random.default_rng(2).normal(size=400))
    result = train(f"{WIDE} early_stop:3", 60, data, follow=True, refit=True)
    scores = {point.epoch: point.validation for point in result.curve}
    assert result.refit_epochs == result.kept_epoch == result.curve[-1].epoch - 3
    assert result.fitness == pytest.approx(scores[result.kept_epoch])
    assert result.fitness != pytest.approx(result.curve[-1].validation)


@pytest.mark.parametrize("fitness, falls_back", [(0.9, True), (0, False)])
def test_a_retraining_that_loses_to_the_search_is_trained_as_there(fitness, falls_back):
    x = RNG.normal(size=(300, 8))
    data, stalled = Data.from_arrays(x, x[:, 0] > 0), LINEAR.replace("0.05", "0")
    result = train(stalled, 2, data, fallback=Fallback(LINEAR, 10, fitness))
    assert result.fell_back == falls_back == (result.fitness > 0.9)


@pytest.mark.parametrize("scores, kept", [((0.9, 0.8), 0.9), ((0.8, 0.9), 0.9), ((0.9, None), 0.9)])
def test_the_better_of_a_short_and_a_long_training_is_kept(monkeypatch, scores, kept):
    requests = []

    def pretend(request, data, monitor):
        requests.append(request)
        if (score := scores[len(requests) - 1]) is None:
            raise Diverged("The loss became NaN.")
        return Outcome("ok", scores={"accuracy": score})

    monkeypatch.setattr(protocol, "train", pretend)
    result = train(LINEAR, None, DATA, seconds=60, short_epochs=10, resume=b"checkpoint")
    assert result.fitness == kept and ("short training" in result.reason) == (scores[0] == kept)
    short, long = requests
    assert (short.epochs, short.resume) == (10, None) and short.seconds < 30
    assert (long.epochs, long.resume) == (None, b"checkpoint") and long.since


def test_the_new_metrics_are_scikit_learns():
    truth, chances = np.arange(60) % 3, RNG.dirichlet(np.ones(3), 60)
    assert find_metric("log_loss", 3)(truth, chances) == metrics.log_loss(truth, chances)
    area = metrics.roc_auc_score(truth, chances, multi_class="ovr")
    assert find_metric("ROC AUC", 3)(truth, chances) == pytest.approx(area)
    assert find_metric("mae", 1)(np.array([1.0, 5.0]), np.array([[2.0], [2.0]])) == 2


@pytest.mark.parametrize(("to_beat", "skips"), [(None, False), (0.0, False), (1.0, True)])
def test_only_a_network_that_cannot_win_skips_folds(to_beat, skips):
    untrained = "layer:fc learning:adam lr:0"
    request = Request(untrained, seed=0, epochs=1, folds=3, to_beat=to_beat)
    outcome = request(DATA.for_training(), lambda progress: None)
    assert outcome.status == "ok"
    assert ("only 1 of the 3 folds" in outcome.reason) == skips
