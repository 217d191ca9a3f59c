"""The kernel's half of the widgets, without a browser."""

import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import psutil
import pytest
from asking import ask, settled
from denser.widgets import Explorer, GrammarEditor, Inspector, Lab, RetrainBench
from denser.widgets.painter import painter
from fakes import eventually
from samples import DATA, GRAMMAR

from denser import Data, DenserError, Run


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


TABLE = pd.DataFrame(
    {"size": np.arange(40) * 7 % 11, "town": ["a", "b"] * 20, "price": np.arange(40) / 3}
)


@pytest.mark.parametrize(
    ("generations", "options"),
    [
        (0, {}),
        (2, {}),
        (2, {"racing": 3}),
        (6, {"strategy": "es", "train_longer": 0.5}),
        (2, {"data": Data.from_arrays(TABLE), "grammar": None}),
        (2, {"data": Data.from_arrays(np.ones((30, 40, 2)), np.arange(30) % 2), "grammar": None}),
    ],
    ids=["new", "ga", "racing", "es", "regression", "signals"],
)
def test_every_tab_draws(workers, generations, options):
    run = Run("run", workers=workers, **{"grammar": GRAMMAR, "data": DATA} | options)
    lab = Lab(run)
    clicks = [("controls.open_tab", kind.name) for kind in lab.kinds]
    if generations:
        run.evolve(generations)
        lab.selected = run.individuals[-1]
        clicks += [("bench.retrain", 0, 1), ("bench.tick", 1, True), ("bench.tick", 2, True)]
        clicks += [("bench.test", [1]), ("bench.test", [1, 2]), ("controls.open_tab", "explore")]
        clicks += [("explore.turn", "family"), ("explore.turn", "genes"), ("explore.save", ".html")]
        clicks += [("controls.open_tab", "operators"), ("operators.choose", "add-skip")]
        clicks += [("controls.open_tab", "evolve"), ("evolve.show_part", "settings")]
    for click in clicks:
        assert 'role="alert"' not in ask(lab, *click) + settled(lab), click


def test_other_data_brings_the_grammar_that_suits_it(tmp_path):
    TABLE.to_csv("houses.csv", index=False)
    lab = Lab()
    for click in (
        ("data.set", "source", "houses.csv"),
        ("data.set", "target", "town"),
        ("data.load",),
    ):
        ask(lab, *click)
    ask(lab, "controls.open_tab", "data")
    assert "2 classes" in settled(lab) and lab.grammar.name == "table"


def test_a_preset_fills_the_form():
    lab = Lab()
    ask(lab, "settings.load_config", "paper")
    assert (lab.grammar.name, lab.workspace.settings.population) == ("denser", 100)


def test_running_the_labs_cell_twenty_times_leaves_no_workers_threads_or_locks(run):
    def census():
        settled(Lab(run)), settled(Lab())
        return len(psutil.Process().children()), threading.active_count()

    run.step()
    counts = [census() for _ in range(20)]
    assert counts[-1] <= counts[10]
    assert not (run.path / "writer.txt").exists()


def test_an_error_in_the_background_shows_in_the_widget(run, workers):
    workers.answer = lambda task: DenserError("The cable is out.")
    lab = Lab(run)
    ask(lab, "controls.step")
    eventually(lambda: "The cable is out." in ask(lab))


def test_the_page_can_call_actions_only(run):
    assert "There is no action" in ask(Lab(run), "editor.__init__", 1)


def test_an_edit_outlives_the_kernel():
    code = "from denser.widgets import GrammarEditor as E; print(E().grammar.text)"
    ask(GrammarEditor(), "editor.write", GRAMMAR.text, "me")
    assert GRAMMAR.text in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_save_spares_a_file_with_another_grammar(tmp_path):
    (tmp_path / "my-grammar.grammar").write_text("precious")
    assert "holds another grammar" in ask(GrammarEditor(GRAMMAR, DATA), "editor.save")
    assert (tmp_path / "my-grammar.grammar").read_text() == "precious"


def test_widgets_of_a_run_share_the_selection(run):
    run.step()
    explorer, inspector = Explorer(run), Inspector(run)
    explorer.selected = 3
    assert inspector.selected is run[3]


def test_the_explorer_follows_another_process_without_tensorflow(run):
    run.step()
    code = (
        "import sys; from denser.widgets import Explorer; view = Explorer(sys.argv[1])\n"
        "print(flush=True); input(); view.answer({})\n"
        "print(view.run.generations, 'tensorflow' in sys.modules)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code, run.path], **pipes) as reader:
        reader.stdout.readline()
        run.step()
        assert reader.communicate("\n")[0] == "2 False\n"


def test_a_long_search_shows_its_estimate(workers):
    workers.hold(after=4)  # the trainings that are timed
    lab = Lab(Run("run", GRAMMAR, DATA, workers=workers, epochs=10**6))
    ask(lab, "controls.step")
    eventually(lambda: "A generation should take about" in ask(lab))
    lab.run.stop()


def test_the_bench_times_a_network_that_the_search_has_not_trained(run):
    run.step()
    bench = RetrainBench(run)
    assert "How long would it take?" in ask(bench, "bench.set", "talk", True)
    ask(bench, "bench.time", "talk")
    assert "How long would it take?" not in settled(bench) and bench.error == ""
    assert "How long would it take?" in ask(bench, "bench.set", "epochs", "400")


def test_the_survey_is_that_of_the_latest_text():
    editor, turn = GrammarEditor(GRAMMAR, DATA), threading.Event()
    assert "smaller than its window" in settled(editor)
    painter.thread.submit(turn.wait)  # so the survey begins only after the page is drawn
    ask(editor, "editor.write", editor.text.replace("padding:valid", "padding:same"), "me")
    turn.set()
    assert "<b>100%</b>" in settled(editor)
