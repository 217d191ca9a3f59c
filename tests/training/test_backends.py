from importlib.util import find_spec

import pytest
from samples import DATA, small_run

from denser import DenserError
from denser.training import LookInside, Predict, Train, backend_name
from denser.training.backend import choose_gpu
from denser.workers import local_workers

PHENOTYPE = """
    layer:conv num-filters:4 filter-shape:3 act:relu batch-normalisation:True merge-input:True
    layer:pool-avg kernel-size:3 stride:2 padding:same
    layer:dropout rate:0.1
    layer:fc act:softmax
    learning:adamw lr:0.02 batch_size:18 schedule:cosine
"""


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed: pip install torch")
def test_the_reference_model_trains_on_torch_and_its_weights_serve_tensorflow(pool, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    on_torch = local_workers("cpu")
    result = on_torch.submit(Train(PHENOTYPE, 0, 3, keep=True), DATA.for_training()).result()
    assert (result.status, result.device) == ("ok", "cpu (torch)")
    assert result.fitness > 0.9

    for workers in (on_torch, pool):
        answers = workers.submit(Predict(PHENOTYPE, result.model), DATA.examples("test")).result()
        assert (answers.argmax(axis=1) == DATA.test.y).mean() > 0.9
    [insight] = on_torch.submit(LookInside(PHENOTYPE, result.model), DATA.examples("test")).result()
    assert insight.maps.shape == (4, 6, 6)


def test_a_gpu_that_is_not_there_is_an_error_and_stores_no_result(tmp_path):
    run = small_run(tmp_path, workers=1, device="gpu:99", population=1)
    with pytest.raises(DenserError, match=r"gpu:99 was asked for, but .* sees \d+ GPU"):
        run.step()
    assert [one.status for one in run.individuals] == ["pending"]


def test_workers_are_spread_over_the_gpus_and_auto_falls_back_to_the_cpu():
    assert [choose_gpu("auto", gpus=2, slot=slot) for slot in range(3)] == [0, 1, 0]
    assert choose_gpu("gpu:1", gpus=2, slot=0) == 1
    assert choose_gpu("cpu", gpus=2, slot=0) is None
    assert choose_gpu("auto", gpus=0, slot=0) is None
    with pytest.raises(DenserError, match="sees 0 GPUs"):
        choose_gpu("gpu", gpus=0, slot=0)


def test_an_unknown_backend_gets_a_suggestion(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "pytorch")
    with pytest.raises(DenserError, match="Did you mean torch"):
        backend_name()
