import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest

from denser.cli.lab import copy_notebooks, prepare_workspaces


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check absent.grammar", "neither a file nor a shipped grammar"),
        ("check my.grammar --data fashion", "or data set fashion"),
        ("describe absent.txt --input 8x8", "Cannot read absent.txt"),
        ("run out --population 0", "population cannot be 0"),
        ("run out --strategy best", "The strategy best is not registered"),
        ("run out --generations 0", "--generations must be above 0"),
        ("run out --minutes nan", "--minutes must be above 0"),
        ("run out --device cuda", "device cannot be cuda"),
        ("run my.grammar", "Cannot write to"),
        ("show out", "There is no run in out"),
        ("retrain out", "There is no run in out"),
        ("lab my.grammar", "Cannot put the notebooks into my.grammar"),
    ],
)
def test_a_fault_in_the_input_gets_one_message_and_the_status_1(denser, line, message):
    status, out, err = denser(line)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert message in err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "line", ["evolve", "check", "describe net.txt", "run out --seed x", "show out -x"]
)
def test_wrong_usage_gets_the_status_2(denser, line):
    status, out, err = denser(line)
    assert (status, out) == (2, "") and "Usage:" in err


def test_the_real_command_ends_without_a_traceback(tmp_path):
    command = [sys.executable, "-m", "denser", "show", tmp_path]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 1
    assert ended.stderr.startswith("There is no run") and "Traceback" not in ended.stderr


def test_doctor_finds_this_machine_sound(denser):
    outcome = denser("doctor --json")
    assert [finding for finding in outcome.json if not finding["ok"]] == []
    assert {"graphviz", "training", "gpu", "fashion-mnist"} <= {f["name"] for f in outcome.json}
    assert outcome.status == 0


def test_doctor_names_what_is_broken(denser, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "theano")
    status, out, _ = denser("doctor")
    assert status == 1 and "ERROR  KERAS_BACKEND cannot be theano" in out


def test_lab_copies_the_missing_notebooks_and_never_overwrites_one(tmp_path):
    notebook = tmp_path / "lab" / "lab.ipynb"
    copy_notebooks(notebook.parent)
    assert notebook.read_bytes() == (resources.files("denser.notebooks") / "lab.ipynb").read_bytes()
    notebook.write_text("mine", "utf-8")
    copy_notebooks(notebook.parent)
    assert notebook.read_text("utf-8") == "mine"


def test_lab_writes_its_first_layout_once(tmp_path):
    (layout,) = prepare_workspaces(tmp_path).iterdir()
    assert '"collapsed": true' in layout.read_text("utf-8")
    layout.write_text("mine", "utf-8")
    prepare_workspaces(tmp_path)
    assert layout.read_text("utf-8") == "mine"
