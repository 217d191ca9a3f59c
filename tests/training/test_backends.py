import os
import platform
import re
import sys
import tomllib
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
from machines import mock_library
from packaging.requirements import Requirement
from samples import DATA, small_run

from denser import DenserError
from denser.cli.doctor import attempt, train
from denser.training import LookInside, Predict, Request, backend, backend_name
from denser.training.backend import choose_gpu
from denser.workers import local_workers

PHENOTYPE = """
    layer:conv num-filters:4 filter-shape:3 act:relu batch-normalisation:True merge-input:True
    layer:pool-avg kernel-size:3 stride:2 padding:same
    layer:dropout rate:0.1
    layer:fc act:softmax
    learning:adamw lr:0.02 batch_size:18 schedule:cosine
"""


@pytest.fixture
def on_torch(pool, monkeypatch):
    """Workers for PyTorch on the CPU. `pool` is made first, so it keeps the usual backend."""
    if not find_spec("torch"):
        pytest.skip("PyTorch is not installed: pip install torch")
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    return local_workers("cpu")


def test_a_worker_computes_on_the_device_that_it_records(pool, device):
    def train_and_locate(data, report):
        import keras

        result = Request(PHENOTYPE, 0, 3, mixed=bool(backend.current.half))(data, report)
        with backend.on_device():
            return result, str(keras.ops.add(keras.ops.ones(2), 1).device).lower()

    result, location = pool.submit(train_and_locate, DATA.for_training()).result()
    assert result.fitness > 0.9
    assert device == "auto" or result.device.startswith(device)
    assert ("cpu" in location) == result.device.startswith("cpu")


def test_torch_keeps_to_its_device_where_keras_would_take_another(on_torch):
    def as_before_keras_3_14(data, report):
        from unittest.mock import patch

        from keras.src.backend import device_scope

        with patch.object(sys.modules[device_scope.__module__], "DEFAULT_DEVICE", "cuda:99"):
            return [Request(PHENOTYPE, 0, 1)(data, report).status for _ in range(2)]

    assert on_torch.submit(as_before_keras_3_14, DATA.for_training()).result() == ["ok", "ok"]


def test_on_torch_a_resumed_training_drops_out_the_same_units(on_torch):
    def whole_and_resumed(data, report):
        reports, task = (
            [],
            Request(PHENOTYPE.replace("learning:adamw", "learning:muon"), 0, 2, checkpoints=0),
        )
        whole = task(data, reports.append)
        midway = next(one for one in reports if one.checkpoint and one.done >= 0.5)
        resumed = replace(task, resume=midway.checkpoint)(data, report)
        return whole.curve, resumed.curve, midway.done

    whole, resumed, done = on_torch.submit(whole_and_resumed, DATA.for_training()).result()
    assert whole == resumed and 0 < done < 1


def test_pytorchs_own_error_counts_as_out_of_memory(on_torch):
    def exhaust(data, report):
        import torch

        from denser.training.failures import is_out_of_memory

        try:
            torch.empty(2**60, dtype=torch.uint8)
        except RuntimeError as error:
            return is_out_of_memory(error)

    assert on_torch.submit(exhaust, None).result()


def test_the_reference_model_trains_on_torch_and_its_weights_serve_tensorflow(pool, on_torch):
    result = on_torch.submit(Request(PHENOTYPE, 0, 3, keep=True), DATA.for_training()).result()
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


@pytest.mark.parametrize("name", backend.BACKENDS)
@pytest.mark.parametrize(("capability", "major"), [("7.5", 7), ("8.6", 8), ("gfx90a", 0)])
def test_each_backend_takes_its_slots_gpu_and_reads_only_nvidias_capability(
    monkeypatch, name, capability, major
):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    library = mock_library(name, [capability] * 4)
    found = getattr(backend, f"start_{name}")(library, "auto", threads=1, slot=6)
    assert (found, library.chosen) == (([("card", major)] * 4, 2), [2])


@pytest.mark.parametrize(
    ("system", "installed", "asked_for", "advice"),
    [
        ("Darwin", [], "", "no longer built for Intel Macs"),
        ("Windows", [], "", "none of them is installed. Install one with `pip install tensorflow`"),
        ("Linux", ["torch"], "jax", "set KERAS_BACKEND to torch"),
    ],
)
def test_training_without_a_backend_says_what_to_do_and_stores_no_failure(
    tmp_path, monkeypatch, system, installed, asked_for, advice
):
    monkeypatch.setenv("KERAS_BACKEND", asked_for)
    monkeypatch.setattr(backend, "find_spec", lambda name: name in installed)
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    run = small_run(tmp_path, workers=None, population=1)
    with pytest.raises(DenserError, match=advice):
        run.step()
    assert [one.status for one in run.individuals] == ["pending"]
    finding = attempt("training", train)
    assert not finding.ok and advice in finding.detail and "Reinstall" not in finding.detail


@pytest.mark.parametrize(
    ("system", "processor", "needed"),
    [("darwin", "x86_64", False), ("darwin", "arm64", True), ("linux", "x86_64", True), ("win32", "AMD64", True)],
)  # fmt: skip
def test_only_an_intel_mac_installs_without_tensorflow_and_litert(system, processor, needed):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    texts = (
        project["project"]["dependencies"] + project["project"]["optional-dependencies"]["litert"]
    )
    for name in ("tensorflow", "ai-edge-litert"):
        [marker] = (one.marker for one in map(Requirement, texts) if one.name == name)
        assert marker.evaluate({"sys_platform": system, "platform_machine": processor}) == needed


def test_no_message_or_page_tells_anyone_to_install_denser_from_an_index():
    root = Path(__file__).parents[2]
    files = [*root.glob("denser/**/*.py"), *root.glob("docs/**/*.md"), root / "README.md"]
    command = re.compile(r"pip install [\"']?denser\b")
    assert [file.name for file in files if command.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize(("device", "used"), [("gpu", "mps"), ("auto", "cpu"), ("cpu", "cpu")])
def test_apples_gpu_is_used_when_it_is_asked_for(monkeypatch, device, used):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    gpus, chosen = backend.start_torch(mock_library("torch", []), device, threads=1, slot=3)
    assert (os.environ["KERAS_TORCH_DEVICE"], len(gpus)) == (used, 1)
    assert chosen == (0 if used == "mps" else None)


def test_on_torch_a_network_learns_in_float16(on_torch):
    def as_on_a_t4(data, report):
        from unittest.mock import patch

        with patch.object(backend, "current", backend.Machine("gpu:0", ("T4",), "float16")):
            return Request(PHENOTYPE, 0, 3, mixed=True, long=True)(data, report)

    result = on_torch.submit(as_on_a_t4, DATA.for_training()).result()
    assert result.device == "gpu:0 (torch, float16)" and result.fitness > 0.9
