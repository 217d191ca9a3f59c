"""A model is never used with a layer or a metric that was edited after it trained."""

import numpy as np
import pytest
from old_records import rewrite
from samples import DATA, edited, small_run

import denser
from denser import DenserError, Ensemble, Grammar
from denser.errors import Stopped
from denser.layers import LAYERS
from denser.training import METRICS

NETWORK = "layer:scale layer:fc learning:adam"


@pytest.fixture(autouse=True)
def registries():
    before = dict(LAYERS), dict(METRICS)
    yield
    for registry, entries in zip((LAYERS, METRICS), before, strict=True):
        registry.clear()
        registry.update(entries)


def register_scale(factor, name="scale"):
    denser.register_layer(name, build=lambda keras, x, layer: keras.layers.Rescaling(factor)(x))


def register_hits(bonus):
    denser.register_metric("hits", lambda y, answers: np.sum(y == answers) + bonus, maximise=True)


def cancelled(run, workers, *network):
    workers.hold()
    stopped = run.retrain(*network, epochs=2, wait=False)
    stopped.cancel()
    workers.release()
    with pytest.raises(Stopped):
        stopped.wait()
    return stopped


def test_a_model_refuses_an_edited_layer_and_keeps_its_figures(run, workers, tmp_path):
    register_scale(1)
    trained, untested = (run.retrain(NETWORK, epochs=1, seed=seed) for seed in (0, 1))
    report, stopped = trained.test(), cancelled(run, workers, NETWORK)
    register_scale(-1)
    for use in (
        untested.test,
        Ensemble([trained, untested]).validate,
        lambda: trained.predict(DATA.test.x),
        lambda: trained.model,
        lambda: denser.export(trained, tmp_path / "model.keras"),
        trained.program,
        trained.look_inside,
        lambda: trained.further(1),
        stopped.resume,
    ):
        with pytest.raises(DenserError, match=r"layer:scale has changed.*register the layer as it"):
            use()
    assert trained.test() == report and len(run.retrainings) == 3
    assert "with earlier code for layer:scale" in str(trained)

    register_scale(1)
    register_scale(5, name="unused")
    assert untested.test().score == report.score and stopped.resume().status == "ok"
    del LAYERS["scale"]
    with pytest.raises(DenserError, match="layer:scale, which is not registered"):
        trained.predict(DATA.test.x)


def test_a_retraining_of_the_earlier_layer_is_neither_handed_back_nor_pooled(run):
    register_scale(1)
    earlier = run.retrain_many(NETWORK, seeds=2, epochs=1).members
    register_scale(-1)
    later = run.retrain_many(NETWORK, seeds=2, epochs=1).members
    assert [*Ensemble([*earlier, *later]).groups().values()] == [earlier, later]
    assert [one.id for one in later] == [3, 4]


def test_no_score_of_an_edited_metric_joins_the_earlier_ones(tmp_path, workers):
    register_hits(0)
    run = small_run(tmp_path / "run", workers, fitness="hits")
    run.step()
    trained, stopped = run.retrain(epochs=1), cancelled(run, workers)
    register_hits(100)
    for score in (trained.test, lambda: trained.further(1), stopped.resume, run.retrain):
        with pytest.raises(DenserError, match=r"metric hits has changed.*start a new run"):
            score()
    assert len(trained.predict(DATA.test.x)) == 60 and len(run.retrainings) == 2
    register_hits(0)
    assert trained.test().score == 45


def test_a_network_is_retrained_only_with_the_code_that_it_was_searched_with(tmp_path, workers):
    register_scale(1)
    register_hits(0)
    grammar = Grammar.parse(edited("<convolution> | <pooling>", "layer:scale"))
    run = small_run(tmp_path / "run", workers, grammar, fitness="hits")
    run.step()
    register_scale(-1)
    with pytest.raises(DenserError, match=r"layer:scale has changed since #\d got its fitness"):
        run.retrain()
    register_scale(1)
    register_hits(100)
    with pytest.raises(DenserError, match="metric hits has changed"):
        run.retrain()
    assert not run.retrainings


def test_a_record_without_fingerprints_goes_on_working(run, workers, reopen):
    register_scale(1)
    run.retrain(NETWORK, epochs=1)
    rewrite(run, "retrainings", without=["layer_fingerprints", "metric_fingerprint"])
    again = reopen(run, workers)
    [old] = again.retrain_many(NETWORK, seeds=1, epochs=1).members
    assert (old.id, old.test().score, old.further(1).status) == (1, 0.75, "ok")
