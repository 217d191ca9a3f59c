"""The kernel's half of the widgets, without a browser."""

import subprocess
import sys
from html import unescape

import pytest
from denser.widgets import Explorer, GrammarEditor, Inspector, Lab
from fakes import eventually
from samples import DATA, GRAMMAR, edited

from denser import DenserError


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask(view, action=None, *args):
    reply = view.answer({"action": action, "args": list(args)})
    return unescape(reply["blobs"][reply["page"]])


@pytest.mark.parametrize("generations", [0, 2])
def test_every_tab_draws(run, generations):
    for _ in range(generations):
        run.step()
    lab = Lab(run)
    for kind in lab.kinds:
        assert 'role="alert"' not in ask(lab, "controls.open_tab", kind.name)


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


def test_a_step_after_an_edit_goes_into_a_branch(run):
    run.step()
    lab = Lab(run)
    assert "Branch and step" in ask(lab, "editor.write", edited("1,2,8]", "1,2,9]"), "me")
    ask(lab, "controls.step")
    eventually(lambda: lab.run is not run and not lab.run.playing)
    assert (run.generations, lab.run.generations) == (1, 2)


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
