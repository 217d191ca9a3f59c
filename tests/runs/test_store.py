import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from fakes import FakeWorkers
from samples import DATA, GRAMMAR, TEXT, edited, history, small_run, stripes

from denser import Data, DenserError, Run

# Evolves until two networks into generation 1, says so, and waits to be killed.
VICTIM = """
import sys
from fakes import FakeWorkers, eventually
from samples import small_run

workers = FakeWorkers()
run = small_run(sys.argv[1], workers)
run.step()
workers.hold(after=2)
run.play()
eventually(lambda: sum(one.evaluation.seconds > 0 for one in run.population() if one.generation) == 2)
print("ready", flush=True)
run.wait()
"""


def test_a_moved_folder_holds_the_whole_run(run, reopen):
    run.evolve(3)
    copy = reopen(run)
    assert history(copy) == history(run)
    assert copy.table().equals(run.table())
    assert (copy.grammar, copy.settings, copy.best.id) == (GRAMMAR, run.settings, run.best.id)
    assert copy.best.evaluation.points[-1].validation == run.best.fitness


def test_running_the_cell_again_gives_the_same_run(run, workers):
    run.step()
    assert small_run(run.path, workers) is run is Run.open(run.path)
    run.step()
    assert run.generations == 2


def test_after_a_kill_in_mid_generation_the_run_has_the_history_of_an_unbroken_one(run, tmp_path):
    folder, command = tmp_path / "killed", [sys.executable, "-c", VICTIM, tmp_path / "killed"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE) as victim:
        try:
            assert victim.stdout.readline().strip() == b"ready"
            workers = FakeWorkers(size=3)
            resumed = small_run(folder, workers)
            with pytest.raises(DenserError, match=r"being written by process \d+"):
                resumed.step()
        finally:
            victim.kill()

    finished = {one.phenotype for one in resumed.individuals if one.status == "ok"}
    assert resumed.generations == 1 and resumed.pending
    resumed.evolve(4)
    run.evolve(4)
    assert history(resumed) == history(run)
    assert not finished & {task.phenotype for task in workers.tasks}


def test_a_run_keeps_its_grammar_when_the_file_is_edited_or_deleted(tmp_path, workers, reopen):
    file = tmp_path / "my.grammar"
    file.write_text(TEXT, "utf-8")
    run = small_run(tmp_path / "run", workers, file)
    run.step()
    file.write_text(edited("act:linear", "act:elu"), "utf-8")
    with pytest.raises(DenserError, match=r"<act> was .*act:linear' and is now .*act:elu"):
        Run(run.path, file)
    file.unlink()
    assert reopen(run).grammar == GRAMMAR


@pytest.mark.parametrize(
    ("arguments", "difference"),
    [
        ({"seed": 2}, "seed was 1 and is now 2"),
        ({"data": Data.from_arrays(*stripes(), seed=1)}, "has other examples or splits"),
    ],
)
def test_arguments_that_contradict_the_run_are_named_with_the_two_ways_on(
    run, arguments, difference
):
    run.step()
    with pytest.raises(DenserError, match=f"(?s){difference}.*another folder.*branch"):
        Run(run.path, **arguments)
    assert run.data is DATA


def test_before_its_first_generation_a_run_can_change_and_keeps_its_data_and_workers(run, workers):
    assert Run(run.path, population=3) is run
    assert run.data is DATA
    assert run.compute.workers is workers
    run.step()
    assert len(run.individuals) == 3


def test_a_run_on_arrays_asks_for_them_before_it_trains(run, reopen):
    run.step()
    copy = Run(reopen(run).path, workers=FakeWorkers())
    with pytest.raises(DenserError, match="is not stored in the run"):
        copy.step()
    Run(copy.path, data=DATA).step()
    assert copy.generations == 2


@pytest.mark.parametrize("arguments", [{"population": 0}, {"workers": 0}, {"device": "cuda"}])
def test_bad_arguments_leave_no_folder(tmp_path, arguments):
    with pytest.raises(DenserError, match=next(iter(arguments))):
        Run(tmp_path / "run", GRAMMAR, DATA, **arguments)
    assert not (tmp_path / "run").exists()


def test_a_full_disk_gets_a_clear_message_and_the_run_goes_on_whole(
    run, tmp_path, reopen, monkeypatch
):
    connect = sqlite3.connect

    def connect_to_a_full_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")  # the file cannot grow
        return database

    run.step()
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_to_a_full_disk)
        with pytest.raises(DenserError, match=r"disk is full.*Free some disk space"):
            run.evolve(4)
    resumed, unbroken = reopen(run, FakeWorkers()), small_run(tmp_path / "other", FakeWorkers())
    resumed.evolve(4)
    unbroken.evolve(4)
    assert history(resumed) == history(unbroken)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 99", "Upgrade denser"),
        ("PRAGMA application_id = 0", "not a denser run"),
        ("UPDATE run SET description = '{'", "damaged"),
        ("DELETE FROM individuals WHERE id = 1", "damaged"),
        ("DROP TABLE evaluations", "Cannot read"),
        (None, "Cannot read"),
    ],
)
def test_a_damaged_or_newer_store_gets_a_message_and_is_left_untouched(
    run, tmp_path, damage, message
):
    run.step()
    file, content = tmp_path / "run.sqlite", (run.path / "run.sqlite").read_bytes()
    file.write_bytes(content if damage else content[:5000])
    if damage:
        with closing(sqlite3.connect(file, isolation_level=None)) as database:
            database.execute(damage)
    before = file.read_bytes()
    with pytest.raises(DenserError, match=message):
        Run.open(tmp_path)
    assert file.read_bytes() == before


def test_opening_a_folder_without_a_run_creates_nothing(tmp_path):
    with pytest.raises(DenserError, match="There is no run"):
        Run.open(tmp_path / "typo")
    assert not list(tmp_path.iterdir())


def test_asking_for_what_is_not_there_gets_a_message(run, reopen):
    with pytest.raises(DenserError, match="Evolve it first"):
        _ = run.best
    run.step()
    with pytest.raises(DenserError, match="numbers go from 0 to 5"):
        run[6]
    with pytest.raises(DenserError, match="no generation 1"):
        run.population(1)
    with pytest.raises(DenserError, match="another run"):
        run[reopen(run).best]


def test_the_threads_of_one_process_never_lock_each_other_out(run):
    def write(_):
        with run._evolution.writer.held():
            assert (run.path / "writer.txt").is_file()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(500)))
    assert not (run.path / "writer.txt").exists()
