"""What a class does that the straight path does not: out of order, twice, and after a cancel."""

import csv
import re
from pathlib import Path

import pytest
from asking import ask, settled
from denser.notebooks import recorded_run
from denser.widgets import DataPanel, Explorer, Lab, RetrainBench, RunComparison, Stepper
from fakes import eventually
from samples import DATA, GRAMMAR, edited, small_run

from denser import Run, compare, export
from denser.figures import charts
from denser.training import Point, Progress


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def do(view, action, *args):
    ask(view, action, *args)
    return settled(view)


@pytest.mark.parametrize("strategy", ["ga", "es", "aging", "guided", "nsga2"])
def test_all_ticked_parents_breed(strategy):
    lab = Lab(Run("run", evaluator="mnist1d", strategy=strategy, levels_back=1))
    lab.run.step()
    best, *_, worst = lab.run.fittest(99)
    page = [ask(lab, "controls.tick", one.id, True) for one in (best, worst)][-1]
    assert "Branch from #{}, #{}".format(*sorted([best.id, worst.id])) in page
    do(lab, "controls.branch", True), do(lab, "controls.step"), do(lab, "controls.step")
    families = [one.parents for one in lab.run.population(1) if one.origin.kind == "bred"]
    parents = [id for family in families for id in family]
    assert abs(parents.count(0) - parents.count(1)) <= 1 and lab.run.generations == 3
    assert {family[0] for family in families} == {0, 1}


@pytest.mark.parametrize("action", ["step", "step_phase"])
def test_only_the_branch_button_branches(run, action):
    run.step()
    lab = Lab(run)
    assert "Your change needs a" in ask(lab, "editor.write", edited("1,2,8]", "1,2,9]"), "me")
    assert "Your change needs a" in do(lab, f"controls.{action}") and lab.run is run
    assert "Your change needs a" not in do(lab, "controls.branch", False)
    assert lab.run.description.branched_from and "1,2,9]" in lab.run.grammar.text


def test_whatever_trains_is_in_sight_and_stops(run, workers):
    run.step()
    lab = Lab(run)
    workers.hold()
    ask(lab, "controls.play")
    eventually(lambda: run.activity.jobs)
    do(lab, "controls.branch", False)
    assert lab.run is not run and not run.playing
    run.play()
    assert "is still training" in ask(lab)
    ask(lab, "controls.stop")
    eventually(lambda: "is still training" not in ask(lab))


def test_a_steppers_preset_can_be_undone(workers):
    stepper = Stepper(grammar=GRAMMAR, data=DATA, workers=workers)
    assert ">Reset<" in ask(stepper, "settings.load_config", "paper") and stepper.grammar != GRAMMAR
    assert ">Reset<" not in ask(stepper, "settings.reset")
    assert (stepper.grammar, stepper.workspace.settings.population) == (GRAMMAR, 12)


def test_a_branch_gets_what_the_form_shows(tmp_path, workers):
    stepper = Stepper(small_run(tmp_path / "timed", workers, seconds=5, population=5))
    stepper.run.step()
    ask(stepper, "evolve.show_part", "settings"), ask(stepper, "settings.set", "strategy", "es")
    page = ask(stepper, "settings.set", "seconds", "")
    shown = re.search(r'name="population"[^>]* value="(\d+)"', page)[1]
    do(stepper, "controls.branch", False)
    assert (stepper.run.settings.population, stepper.run.settings.seconds) == (int(shown), None)


def test_a_branch_of_a_recorded_run_is_made_in_the_working_folder(tmp_path):
    assert recorded_run().branch().path == tmp_path / "runs" / "seed-0-branch-1"


@pytest.mark.parametrize("action", [("inspect.another",), ("operators.choose", "add-unit")])
def test_samples_follow_an_edit_before_the_first_run(workers, action):
    lab = Lab(grammar=GRAMMAR, data=DATA, workers=workers)
    ask(lab, *action), ask(lab, "operators.show", "networks")
    lab.text = edited("learning:adam", "learning:rmsprop")
    for tab in ("inspect", "operators"):
        assert "rmsprop optimiser" in "".join(
            lab.answer({"action": "controls.open_tab", "args": [tab]})["blobs"].values()
        )


def test_a_retraining_that_was_cut_short_has_its_curve_and_resumes(run, workers, reopen):
    run.step()
    workers.hold()
    running, _, queued = (run.retrain(seed=seed, wait=False) for seed in range(3))
    running.job.advance(Progress(0.5, 1, (Point(1, 0.5, 0.5, 0.5),), b"checkpoint"))
    assert reopen(run).retraining(1).curve
    queued.cancel()
    bench = RetrainBench(run)
    assert ">Resume<" in ask(bench)
    workers.release()
    do(bench, "bench.resume", 3)
    assert queued.status == "ok"


def test_doing_it_twice_makes_no_twin(run):
    run.step()
    lab = Lab(run)
    run.retrain()
    ask(lab, "operators.choose", "add-unit")
    for _ in range(2):
        do(lab, "bench.further", 1), do(lab, "operators.insert", 0)
    assert (len(run.retrainings), len(run.pending)) == (2, 1)


def test_an_ensembles_score_stays_after_back(run):
    run.step()
    run.retrain_many(seeds=2)
    bench = RetrainBench(run)
    assert "Tested alone" in do(bench, "bench.test", [1, 2])
    assert re.search(r"(?s)dn-ensemble.*?Models 1 and 2.*?75\.0%", ask(bench, "bench.close_report"))


def test_a_table_turns_to_the_selection():
    run = Run("run", evaluator="mnist1d")
    run.evolve(evaluations=250, progress=False)
    explorer = Explorer(run)
    explorer.selected = max(run.individuals, key=run.rank)
    assert 'aria-selected="true"' in ask(explorer) and ">1–50 " not in ask(explorer)
    assert "1–50" in ask(explorer, "explore.turn_to", 0)
    ask(explorer, "explore.turn", "family")
    explorer.selected = 0
    assert "later generations ›" in "".join(
        explorer.answer({"sizes": {"family": [400, 300]}})["blobs"].values()
    )


def test_a_data_panel_shows_its_own_data_when_its_cell_runs_again():
    Path("other.csv").write_text("a,b\n" + "".join(f"{n / 7},{n % 2}\n" for n in range(40)))
    first = DataPanel(DATA)
    ask(first, "data.set", "source", "other.csv")
    assert "other.csv" in do(first, "data.load")
    assert DataPanel(DATA).workspace.data is DATA


def test_every_hand_in_has_a_row_and_a_run_opens_with_its_report(run):
    run.step()
    run.retrain().test()
    (folder := Path("class")).mkdir()
    for name in ("ana.zip", "ben.zip", "ana.html", "cem.html"):
        export(run, folder / name)
    for name in ("dora.tar.gz", "eli.zip.crdownload", "fay.zip"):
        (folder / name).write_bytes(b"not a run")
    view = RunComparison(folder)
    page = settled(view)
    assert list(view.comparison.unreadable) == [
        "cem.html",
        "dora.tar.gz",
        "eli.zip.crdownload",
        "fay.zip",
    ]
    assert page.count("dn-unreadable") == 4 and "ana.zip and ben.zip" in page

    assert "All runs" in do(view, "compare.open", "ana.zip")
    page = do(view, "controls.open_tab", "bench")
    assert ">Details<" in page and ">Use<" not in page and "Hand in" not in page
    page = do(view, "bench.open", 1)
    assert "Seed: 0" in page and "bench.further" not in page
    page = do(view, "bench.test", [1])
    assert "Test accuracy 75.0%" in page and 'role="alert"' not in page
    assert "dn-unreadable" in do(view, "controls.back")


def test_the_class_table_lists_every_file_and_the_shared_seeds(tmp_path):
    (folder := tmp_path / "class").mkdir()
    for name, seed, population in (("ana", 1, 4), ("ben", 1, 5), ("cem", 2, 4), ("seed-2", 2, 5)):
        run = Run(tmp_path / name, evaluator="mnist1d", seed=seed, population=population)
        run.step()
        export(run, folder / f"{name}.zip")
    (folder / "dora.zip").write_bytes(b"broken")
    comparison = compare(folder)
    assert [text for text in comparison.warnings if "same seed" in text] == [
        "ana.zip and ben.zip have the same seed, 1, although their settings differ."
    ]
    with export(comparison, tmp_path / "class.csv").open() as file:
        remarks = {row["run"]: row["remark"] for row in csv.DictReader(file)}
    assert "ben.zip" in remarks["ana.zip"] and "ana.zip" in remarks["ben.zip"]
    assert remarks["dora.zip"] and not remarks["cem.zip"] and len(remarks) == 5


def test_many_groups_have_short_names_and_are_all_on_the_chart():
    for n in range(8):
        Run(f"runs/{n}", evaluator="mnist1d", population=4 + n, tournament=1 + n).step()
    comparison = compare("runs")
    assert [group.name for group in comparison.groups] == [f"ga {n + 1}" for n in range(8)]
    assert "ga 2 (population 5, tournament 2)" in str(comparison)
    chart = charts.comparison_chart(comparison)
    assert len(chart.axes.lines) == 8 and "2 more groups in grey" in chart.svg()
