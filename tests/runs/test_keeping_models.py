"""A retrained model goes only when the user removes it, whatever other processes do."""

import subprocess
import sys
from pathlib import Path

import pytest
from fakes import eventually

from denser import DenserError
from denser.training import Progress


@pytest.fixture
def run(run):
    run.step()
    return run


def models(run):
    return sorted(path.name for path in (run.path / "models").glob("retraining-*"))


def cut_short(workers, start):
    workers.hold()
    one = start()
    eventually(lambda: one.status == "training")
    one.job.advance(Progress(0.5, 1, (), b"half way"))
    one.cancel()
    workers.release()
    return one


def test_no_number_of_retrainings_deletes_a_model_or_a_checkpoint(run, workers):
    long = run.retrain(epochs=400)
    unfinished = cut_short(workers, lambda: run.retrain(epochs=300, wait=False))
    run.retrain_many(seeds=20, epochs=1, progress=False)
    assert long.weights and unfinished.resumable and len(models(run)) == 22


def test_a_removed_retraining_keeps_its_id_and_its_tests_still_count(run, reopen):
    kept, gone = run.retrain_many(seeds=2, epochs=1).members
    gone.test(), kept.test()
    gone.remove()
    assert models(run) == ["retraining-1.keras"]
    assert run.retrain_many(seeds=2, epochs=1).members[1].id == 3
    stored = reopen(run)
    assert [one.id for one in stored.retrainings] == [1, 3]
    assert (stored.result.ids, stored.result.tests) == ((1,), 2)
    for call in (gone.resume, lambda: gone.further(1), lambda: run.mark_result(gone)):
        with pytest.raises(DenserError, match="removed"):
            call()


def test_what_is_still_needed_cannot_be_removed(run, workers):
    first = run.retrain(epochs=1)
    run.mark_result(first)
    with pytest.raises(DenserError, match="Remove the mark"):
        first.remove()
    run.mark_result(None)
    more = cut_short(workers, lambda: first.further(5, wait=False))
    with pytest.raises(DenserError, match="Model 2 continues from"):
        first.remove()
    workers.hold()
    with pytest.raises(DenserError, match="Cancel it first"):
        more.resume(wait=False).remove()
    more.cancel()
    more.remove(), first.remove()
    assert models(run) == run.retrainings == []


RESUME = """
import sys
sys.path.insert(0, sys.argv[2])
import denser, fakes, samples
workers = fakes.FakeWorkers()
workers.hold()
one = denser.Run(sys.argv[1], data=samples.DATA, workers=workers).retrainings[0].resume(wait=False)
print("training", flush=True)
input()
workers.release()
one.wait(False)
"""


def test_one_process_trains_a_retraining_and_another_cannot_undo_its_work(run, workers, reopen):
    one = cut_short(workers, lambda: run.retrain(epochs=9, wait=False))
    command = [sys.executable, "-c", RESUME, run.path, Path(__file__).parent.parent]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline().strip() == b"training"
        assert one.training_elsewhere and not one.resumable
        again = [lambda: run.retrain(epochs=9), lambda: run.retrain_many(seeds=2, epochs=9)]
        for call in (one.resume, one.remove, *again):
            with pytest.raises(DenserError, match="being trained by another process"):
                call()
        other.communicate(b"\n")
    spent = len(workers.tasks)
    one.resume(wait=False).cancel()  # this process has not looked since, and Ctrl-C cancels
    assert [one.status for one in reopen(run).retrainings] == ["ok"]
    assert len(workers.tasks) == spent
