"""The ways in which a GPU trains faster. The CPU computes them here, while it is called a GPU."""

import threading
from unittest.mock import Mock

import numpy as np
import pytest
from samples import DATA

from denser import Network
from denser.cli import doctor, gpu_test
from denser.data import Split, TrainingData
from denser.training import Machine, Request, backend, loop
from denser.training.batches import in_pieces
from denser.training.first_step import take_first_step
from denser.training.model import build_model
from denser.training.speedups import Speedups, choose_speedups
from denser.training.steps import Steps, fastest_steps

on_tensorflow = pytest.mark.skipif(backend.backend_name() != "tensorflow", reason="It needs XLA.")
CONV = "layer:conv num-filters:8 filter-shape:3 act:relu batch-normalisation:True"
END = "layer:fc act:softmax learning:adam lr:0.02 batch_size:18"


@pytest.fixture(autouse=True)
def t4(monkeypatch):
    monkeypatch.setattr(backend, "current", Machine("gpu:0", ("T4",), backend.half_for(7)))


def train(phenotype, epochs=3, **options):
    return Request(phenotype, 0, epochs, **options)(DATA.for_training(), lambda progress: None)


@pytest.mark.parametrize(
    ("filters", "extra", "steps", "seconds", "expected"),
    [
        (64, "", 400, None, Speedups()),
        (64, "flip:True", 400, None, Speedups(overlap=True)),
        (256, "", 400, None, Speedups("float16")),
        (64, "", 20_000, None, Speedups("float16", xla=True, overlap=True)),
        (64, "", np.inf, 180, Speedups("float16", xla=True, overlap=True)),
        (64, "", np.inf, 10, Speedups()),
        (4, "", 20_000, None, Speedups(xla=True, overlap=True)),
    ],
)
def test_a_long_training_gets_all_speedups_and_a_short_one_those_that_pay(filters, extra, steps, seconds, expected):  # fmt: skip
    conv = f"layer:conv num-filters:{filters} filter-shape:3 padding:same"
    network = Network(f"{conv} {conv} layer:global-pool-avg {END} {extra}", (16, 16, 3), 3)
    assert choose_speedups(Request("", 0, seconds=seconds), network, steps) == expected


def test_each_generation_of_cards_gets_its_own_half_precision():
    assert [backend.half_for(n) for n in (0, 6, 7, 8, 12)] == ["", "", "float16", "bfloat16", "bfloat16"]  # fmt: skip


@on_tensorflow
def test_compiling_and_overlapping_give_the_same_training(monkeypatch):
    phenotype = f"{CONV} {END} shift:1 schedule:cosine"
    fast = train(phenotype, long=True)
    monkeypatch.setattr(loop, "choose_speedups", lambda *arguments: Speedups())
    plain = train(phenotype)
    assert (fast.device, plain.device) == ("gpu:0 (tensorflow, XLA)", "gpu:0 (tensorflow)")
    assert [p.loss for p in fast.curve] == pytest.approx([p.loss for p in plain.curve], abs=0.01)


@on_tensorflow
def test_a_network_learns_with_all_three():
    result = train(f"{CONV} layer:dropout rate:0.1 {END}", long=True, mixed=True)
    assert result.device == "gpu:0 (tensorflow, float16, XLA)" and result.fitness > 0.9


@on_tensorflow
def test_a_step_whose_gradients_overflow_changes_no_weight():
    network = Network("layer:fc learning:adam", (2,), 3)
    model = build_model(network)
    steps = fastest_steps(model, network.phenotype.learning, 1, Speedups("float16"))
    before, targets = model.trainable_weights[0].numpy(), np.full((1, 1, 3), 1 / 3, np.float32)
    steps.take(np.full((1, 1, 2), 1e35, np.float32), targets, [0.1])
    assert np.array_equal(model.trainable_weights[0].numpy(), before)
    steps.take(np.ones((1, 1, 2), np.float32), targets, [0.1])
    assert np.abs(model.trainable_weights[0].numpy() - before) == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize("fault", ["XLA", "float16"])
def test_a_speedup_that_fails_is_not_the_networks_failure(monkeypatch, fault):
    def steps(model, network, size, wanted):
        if not wanted.names:
            return usual(model, network, size, wanted)
        overflow = Mock(return_value=[(np.nan, 0)])
        return Steps(overflow if fault == "float16" else Mock(side_effect=ValueError), [], wanted)

    usual = loop.training_steps
    monkeypatch.setattr(loop, "training_steps", steps)
    result = train(END, long=True, mixed=True)
    assert result.fitness > 0.9 and fault not in result.device


def test_later_batches_are_cut_while_the_first_are_in_use():
    last_is_cut = threading.Event()

    def cut(numbers):
        if 19 in numbers:
            last_is_cut.set()
        return list(numbers)

    pieces = in_pieces(cut, range(3, 20), overlap=True)
    _, first = next(pieces)
    assert last_is_cut.wait(10)
    assert first + [n for _, batch in pieces for n in batch] == list(range(3, 20))


def test_the_device_gets_batches_and_never_a_whole_large_data_set(monkeypatch):
    sizes, usual = [], loop.training_steps

    def steps(*arguments):
        take, *rest = usual(*arguments)
        return Steps(lambda x, *more: sizes.append(x.nbytes) or take(x, *more), *rest)

    monkeypatch.setattr(loop, "training_steps", steps)
    count = 700_000  # 2 GB of 8-bit images, which are all the same and so take no memory here
    images = Split(np.broadcast_to(np.uint8(7), (count, 32, 32, 3)), np.arange(count) % 2)
    monkeypatch.setattr("denser.training.model.switch_off_constants", lambda *arguments: None)
    data = TrainingData("large", images, images[:8], 2)
    assert Request(END, 0, 0.001)(data, lambda progress: None).status == "ok"
    assert 0 < max(sizes) < 20e6


def test_the_first_step_raises_the_devices_error(monkeypatch):
    take_first_step()
    monkeypatch.setattr(loop, "training_steps", Mock(side_effect=ValueError("no kernel image")))
    with pytest.raises(ValueError, match="no kernel image"):
        take_first_step()


def test_the_self_test_passes_on_a_sound_device_and_notices_a_wrong_result(
    monkeypatch, device, pool
):
    monkeypatch.setattr(gpu_test, "NETWORKS", {"dense": gpu_test.NETWORKS["dense"]})
    monkeypatch.setattr(gpu_test, "CONVOLUTIONAL", gpu_test.NETWORKS["dense"])
    monkeypatch.setattr(gpu_test, "RECURRENT", gpu_test.NETWORKS["dense"])
    monkeypatch.setattr(gpu_test, "MODEL_FILES", [".keras"])
    for name in ("start", "start_alone"):  # The warm workers serve for both devices.
        monkeypatch.setattr(gpu_test.Compute, name, lambda *arguments, **options: pool)
    findings = doctor.check_gpu(device)
    assert [one for one in findings if not one.ok] == [] and len(findings) == 5
    assert "examples a second" in findings[1].detail and ".keras" in findings[-1].detail

    monkeypatch.setattr(gpu_test, "PROBABILITY_TOLERANCE", -1)
    finding = doctor.attempt(*next(gpu_test.GpuTest(device).checks()))
    assert not finding.ok and "differ from the CPU's" in finding.detail
