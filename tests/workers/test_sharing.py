"""The memory of a GPU, a GPU that goes unused, and exports, on mock machines."""

import shutil
import subprocess

import pytest
from denser.widgets import Lab
from fakes import eventually
from samples import DATA, small_run

from denser import DenserError
from denser.cli.doctor import check_gpu
from denser.training import ExportModel, ExportSource, Machine, Request
from denser.workers import Compute, cards, unused_gpu

SMALL = "layer:fc act:softmax"
WIDE = "layer:fc num-units:4000 layer:fc num-units:4000 layer:fc act:softmax"  # 32 MFLOPs, 0.26 GB


def submit(workers, phenotype, count):
    return [workers.submit(Request(phenotype, n, 1), DATA.for_training()) for n in range(count)]


def warm():
    Compute().at_once()  # It waits until a worker has looked for GPUs.
    return Compute().start()


def statuses(jobs):
    return [job.result(timeout=30).status for job in jobs]


@pytest.mark.parametrize(("card", "at_once"), [(80, 4), (3, 2), (1, 1)])
def test_the_cards_memory_limits_how_many_networks_train_on_it(mock_machine, card, at_once):
    machine = mock_machine(gpus=1, card=card)
    jobs = submit(warm(), WIDE, 6)
    machine.wait_for(at_once)
    machine.release()
    assert statuses(jobs) == ["ok"] * 6
    assert machine.most_at_once == at_once == Compute().at_once(gigabytes=0.26)


def test_a_retraining_and_a_search_end_each_others_idle_workers(mock_machine, tmp_path):
    machine = mock_machine(gpus=1)
    jobs = submit(warm(), SMALL, 4)
    machine.wait_for(4)
    machine.release()
    statuses(jobs)
    run = small_run(tmp_path, None)
    run.retrain(SMALL, epochs=1, progress=False)
    [retrainer] = machine.alive
    assert retrainer is machine.processes[4]
    run.step()
    assert not retrainer.alive and machine.alive


def test_on_the_cpu_idle_workers_stay_warm(mock_machine, tmp_path):
    machine = mock_machine()
    machine.release()
    run = small_run(tmp_path, 2)
    run.step()
    run.retrain(epochs=1, progress=False)
    assert len(machine.alive) == len(machine.processes) == 3


def test_a_retraining_waits_for_a_busy_search_if_the_card_is_small(mock_machine):
    machine = mock_machine(gpus=1, card=2)
    jobs = submit(warm(), WIDE, 1)
    machine.wait_for(1)
    jobs += submit(Compute().start_alone(), WIDE, 1)
    eventually(lambda: sum(bool(one.device) for one in machine.alive) > 1)
    machine.release()
    assert statuses(jobs) == ["ok", "ok"] and machine.most_at_once == 1


def test_a_network_is_blamed_only_if_it_runs_out_of_memory_alone(mock_machine):
    machine, attempts = mock_machine(gpus=1), []

    def fails(process, task):
        attempts.append(task.seed)
        return task.seed == 0 or (task.seed == 1 and len(machine.alive) > 1)

    machine.fails = fails
    jobs = submit(warm(), SMALL, 8)
    machine.wait_for(4)
    machine.release()
    assert statuses(jobs) == ["out-of-memory", *["ok"] * 7]
    assert sorted(attempts) == [0, 0, 1, 1, *range(2, 8)]


def test_exports_run_on_the_cpu(mock_machine, tmp_path, monkeypatch):
    machine = mock_machine(gpus=1)
    machine.release()
    trained = small_run(tmp_path, None).retrain(SMALL, epochs=1, progress=False)
    for task in (ExportModel, ExportSource):
        monkeypatch.setattr(task, "run", lambda *arguments: "the file")
    assert trained.record.device == "gpu:0"
    assert trained.model_file() == trained.program() == "the file"
    exporters = [one.device for one in machine.processes for task in one.tasks if task is ExportModel or task is ExportSource]  # fmt: skip
    assert exporters == ["cpu", "cpu"]


def test_a_card_that_the_backend_cannot_see_is_mentioned_once(mock_machine, tmp_path, capsys):
    mock_machine(gpus=1, blind=True).release()
    run = small_run(tmp_path, None)
    run.evolve(2)
    run.retrain(epochs=1)
    assert capsys.readouterr().err.count('pip install "tensorflow[and-cuda]"') == 1
    [finding] = check_gpu("gpu")
    assert not finding.ok and finding.detail == unused_gpu()

    lab = Lab(run)
    assert "cannot see this machine" in str(lab.answer({}))
    lab.panels["controls"].dismiss_gpu_advice()
    assert "cannot see this machine" not in str(Lab(run).answer({}))


@pytest.mark.parametrize(("hardware", "device"), [({}, "auto"), ({"gpus": 1}, "auto"), ({"gpus": 1, "blind": True}, "cpu")])  # fmt: skip
def test_there_is_no_advice_if_the_device_is_as_the_user_expects(mock_machine, hardware, device):
    mock_machine(**hardware).release()
    statuses(submit(Compute(device=device).start(), SMALL, 1))
    assert unused_gpu() == ""


def test_auto_leaves_a_card_that_fails_its_first_step_but_gpu_does_not(mock_machine, tmp_path):
    mock_machine(gpus=1, broken=True).release()
    run = small_run(tmp_path / "auto", None)
    run.step()
    assert {one.evaluation.device for one in run.individuals} == {"cpu"}
    assert "failed a first small step" in unused_gpu() and "INVALID_PTX" in unused_gpu()
    with pytest.raises(DenserError, match=r"could not start.*INVALID_PTX"):
        small_run(tmp_path / "gpu", None, device="gpu").step()


@pytest.mark.parametrize(("program", "words"), [(None, "no NVIDIA driver"), ("nvidia-smi", "may be broken")])  # fmt: skip
def test_the_self_test_says_why_there_is_no_gpu(mock_machine, monkeypatch, program, words):
    mock_machine()
    monkeypatch.setattr(shutil, "which", lambda name: program)
    [finding] = check_gpu("gpu")
    assert not finding.ok and words in finding.detail


def test_apples_gpu_is_mentioned():
    assert '"gpu"' in cards.advice_on(Machine("cpu", ("Apple silicon",)))


def test_the_drivers_table_is_read(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    table = "Tesla T4, 15360\nNVIDIA GB10, [N/A]\n"
    monkeypatch.setattr(subprocess, "check_output", lambda *arguments, **options: table)
    found = cards.nvidia_cards.__wrapped__()
    assert found == [("Tesla T4", pytest.approx(16.1, abs=0.01)), ("NVIDIA GB10", 0)]
