"""A researcher renames, edits and annotates her table while she works on it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from asking import ask, settled
from denser.widgets import DataPanel, Lab
from samples import DATA, TEXT

from denser import Data, DenserError, Run, export

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "sample": [f"s{n}" for n in range(60)],
        "a": RNG.normal(size=60),
        "b": RNG.normal(size=60),
        "y": RNG.random(60),
    }
)


@pytest.fixture(autouse=True)
def beside_her_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("lab.csv", index=False)


@pytest.fixture
def run(workers):
    run = Run("run", data="lab.csv", workers=workers, population=3)
    run.step()
    return run


def test_a_renamed_file_is_remembered_and_no_export_replaces_it(run):
    shutil.move("lab.csv", "final.csv")
    with pytest.raises(DenserError, match="denser did not export"):
        export(run, "final.csv")
    Run("run", data="final.csv")
    elsewhere = Run.open(shutil.copytree("run", "copy"))
    assert not elsewhere.data_trouble
    with pytest.raises(DenserError, match="its data is read from it"):
        export(elsewhere, "final.csv")
    assert export(run, "table.csv") == export(run, "table.csv")


def test_a_zip_does_not_lose_its_models(run):
    run.retrain(epochs=1)
    export(run, "run.zip", models=True)
    with pytest.raises(DenserError, match="holds trained models"):
        export(run, "run.zip")
    assert Run.open(export(run, "run.zip", models=True)).retrainings[0].weights


def test_a_result_on_an_edited_file_says_that_the_search_may_have_seen_its_test(run):
    FRAME[5:].to_csv("lab.csv", index=False)
    (trained := run.retrain(epochs=1, data="lab.csv")).test()
    assert run.result is None and trained.record.data.name.startswith("lab.csv (version ")
    run.mark_result(trained)
    report = export(run, "report.html").read_text()
    assert "33 training, 11 validation and 11 test examples, and the search may have seen" in report


@pytest.mark.parametrize(
    "labels", [["Mean", "SD"], ["Total", "n"], ["Min", "Max", "Mean", "Std. dev."]]
)
def test_a_footer_of_several_statistics_holds_no_example(labels):
    clean = Data.load("lab.csv").info.fingerprint
    with Path("lab.csv").open("a") as file:
        file.writelines(f"{label},1,2,150\n" for label in labels)
    assert Data.load("lab.csv").info.fingerprint == clean


def test_a_name_such_as_max_is_an_example_and_an_unknown_footer_is_refused():
    with Path("lab.csv").open("a") as file:
        file.write("Max,1,2,0.5\n")
    assert sum(Data.load("lab.csv").info.sizes) == 61
    with Path("lab.csv").open("a") as file:
        file.write("Total,1,2,30\nSpread,1,2,3\n")
    with pytest.raises(DenserError, match="Row 63 is called Total, and other rows follow"):
        Data.load("lab.csv")


def test_one_files_column_roles_do_not_follow_to_the_next():
    FRAME.drop(columns="a").to_csv("next.csv", index=False)
    panel = DataPanel(Data.load("lab.csv", target="y", ignore="a"))
    ask(panel, "data.set", "source", "next.csv"), ask(panel, "data.load"), settled(panel)
    assert (panel.workspace.info.name, panel.workspace.info.options.given) == ("next.csv", {})


def test_after_revert_the_runs_own_grammar_does_not_pose_as_her_file(workers, tmp_path):
    (tmp_path / "mine.grammar").write_text(TEXT)
    lab = Lab(grammar="mine.grammar", data=DATA, workers=workers)
    ask(lab, "controls.step"), settled(lab), ask(lab, "controls.open_tab", "editor")
    ask(lab, "editor.write", TEXT + "# edited", "me"), ask(lab, "editor.save")
    assert 'value="mine-run-1.grammar"' in ask(lab, "editor.revert")
    ask(lab, "editor.save")
    assert (tmp_path / "mine.grammar").read_text().endswith("# edited")
