"""The Retrain tab shows each figure under its own name."""

import re
from html import unescape

import numpy as np
import pytest
from denser.widgets import RetrainBench
from fakes import eventually, going_back
from samples import stripes

from denser import Data
from denser.training import Point, Result


@pytest.fixture
def bench(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run.step()
    run.retrain_many([0, 1], seeds=2, epochs=1)
    return RetrainBench(run)


def text(bench, action=None, *args):
    reply = bench.answer({"action": action, "args": list(args)})
    return " ".join(unescape(re.sub("<[^>]*>", " ", reply["blobs"][reply["page"]])).split())


def test_only_seeds_of_one_network_on_one_data_set_are_averaged(run, bench):
    numbers = Data.from_arrays(stripes()[0], np.linspace(0, 1, 300), name="numbers")
    other = run.retrain(0, epochs=1, data=numbers)
    page = [text(bench, "bench.tick", id, True) for id in (1, 2, 3)][-1]
    assert re.search(r"#0 \S+ ± \S+ over 2 seeds · #1 \S+ Mark as", page)
    page = text(bench, "bench.tick", other.id, True)
    assert "±" not in page and "on different data" in page
    assert "on numbers" in page and "RMSE" in page and "Test accuracy" not in page


def test_a_model_is_marked_and_is_removed_only_after_a_confirmation(run, bench):
    assert "Result: R2, not yet tested" in text(bench, "bench.mark", [2])
    text(bench, "bench.tick", 1, True), text(bench, "bench.remove", 1)
    assert "Remove R1?" in text(bench, "bench.ask_to_remove", 1)
    assert "Remove R1?" not in text(bench, "bench.ask_to_remove", None)
    assert len(run.retrainings) == 4
    text(bench, "bench.ask_to_remove", 1), text(bench, "bench.remove", 1)
    assert [one.id for one in run.retrainings] == [2, 3, 4]


def test_a_retraining_at_chance_is_marked(run, bench, workers):
    curve = (Point(1, 1.1, 0.3, 0.3),)
    workers.answer = lambda task: Result("ok", scores=(0.3,) * 3, curve=curve, model=b"weights")
    run.retrain(epochs=1)
    assert re.search(r"R5 \S+ ! trained badly", text(bench))


def test_the_table_has_the_kept_epoch_and_the_result_says_how_it_was_chosen(run, bench, workers):
    workers.answer = lambda task: going_back(task, 18)
    run.retrain(epochs=100)
    workers.answer = lambda task: None
    min(run.retrainings, key=lambda one: one.validation).test()
    page = text(bench)
    assert re.search(r"R5 \S+ .{0,20}18 epochs, .* R5 kept epoch 18 of 100", page)
    assert re.search(r"the only one tested; R\d has a better validation score", page)


def test_a_test_without_an_interval_gives_the_reason(run, bench):
    few = Data.from_arrays(*stripes(), groups=np.arange(300) // 60, name="few")
    trained = run.retrain(0, epochs=1, data=few)
    trained.test()
    assert "no interval" in text(bench)
    text(bench, "bench.test", [trained.id])
    eventually(lambda: "because the score rests on only 1 group" in text(bench))
