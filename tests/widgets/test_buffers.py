"""The grammar editor treats files as any editor does, and forgets no unsaved text."""

import json
import re
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from asking import ask
from denser.widgets import GrammarEditor, Lab, cells, workspace
from fakes import eventually
from samples import DATA, TEXT

from denser import Data, Grammar, Run

MINE, THEIRS, THIRD = (TEXT.replace("1,2,8]", f"1,2,{most}]") for most in (9, 10, 11))
FILE = Path("a.grammar")
counts = count(1)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_grammar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FILE.write_text(TEXT)


def keystroke(view, text, author="me"):
    """What a browser sends for `text`, if it shows what the kernel has now."""
    document = view.workspace.draft.buffer.document.model_dump()
    typed = {"document": document, "before": view.text, "count": next(counts)}
    return "editor.write", text, author, typed


def type_in(view, text):
    return ask(view, *keystroke(view, text))


def step(lab):
    """Begin a run; or from a run, a branch."""
    before = lab.run
    ask(lab, "controls.branch", False) if before else ask(lab, "controls.step")
    eventually(lambda: lab.run is not before and not lab.workspace.busy)
    ask(lab, "controls.open_tab", "editor")


def restart():
    """What is made after this has only the disk in common with what was made before."""
    workspace._workspaces.clear()


def offered(view):
    """Every text that Open leads to."""
    menu = re.search(r'"Open a grammar".*?</select>', ask(view), re.DOTALL)[0]
    for value in re.findall(r'<option value="([^"]+)"', menu):
        assert 'role="alert"' not in ask(view, "editor.open", value)
        yield view.text


@pytest.mark.parametrize("grammar", [FILE, None])
def test_save_goes_on_after_a_step_and_after_a_branch(workers, grammar):
    lab = Lab(grammar=grammar, data=DATA, workers=workers)
    file = grammar or Path("my-grid.grammar")
    ask(lab, "editor.save")
    for text in (MINE, THEIRS):
        type_in(lab, text)
        step(lab)
        assert 'role="alert"' not in ask(lab, "editor.save")
        assert file.read_text() == lab.run.grammar.text == text
    assert "Your change needs a" not in ask(lab, "controls.open_run", "run-1")
    assert lab.text == MINE


def test_the_grammar_of_a_run_from_python_is_saved_to_its_file_after_a_branch(workers):
    run = Run("run", FILE, DATA, workers=workers)
    run.step()
    lab = Lab(run)
    type_in(lab, MINE)
    step(lab)
    ask(lab, "editor.save")
    assert (FILE.read_text(), Lab(run).text) == (MINE, TEXT)


def test_revert_in_a_run_goes_back_to_its_grammar_and_spares_the_file(workers):
    lab = Lab(grammar=FILE, data=DATA, workers=workers)
    step(lab)
    type_in(lab, MINE)
    ask(lab, "editor.save")
    ask(lab, "editor.revert")
    assert "-run-1.grammar." in ask(lab, "editor.save")
    assert (lab.text, FILE.read_text()) == (TEXT, MINE)


def test_a_change_on_disk_shows():
    editor = GrammarEditor(FILE, DATA)
    FILE.write_text(THEIRS)
    assert editor.text == THEIRS


@pytest.mark.parametrize(
    ("choice", "wins", "kept"), [("take_theirs", THEIRS, MINE), ("keep_mine", MINE, THEIRS)]
)
@pytest.mark.parametrize("typed_first", [True, False])
def test_a_change_on_disk_under_an_edit_is_her_choice(choice, wins, kept, typed_first):
    editor = GrammarEditor(FILE, DATA)
    key = keystroke(editor, MINE)
    if typed_first:
        ask(editor, *key)
    FILE.write_text(THEIRS)
    assert "has changed on disk" in ask(editor, *key)
    assert 'role="alert"' in ask(editor, "editor.save") and FILE.read_text() == THEIRS
    ask(editor, f"editor.{choice}")
    ask(editor, "editor.save")
    assert FILE.read_text() == wins and kept in offered(editor)


def test_typing_on_while_save_is_under_way_is_no_conflict():
    editor = GrammarEditor(FILE, DATA)
    first, second = keystroke(editor, MINE), keystroke(editor, THEIRS)
    for request in (first, ["editor.save"], second, ["editor.save"]):
        ask(editor, *request)
    assert FILE.read_text() == THEIRS


def test_a_file_that_is_gone_can_be_saved_again():
    editor = GrammarEditor(FILE, DATA)
    FILE.unlink()
    ask(editor, "editor.save")
    assert FILE.read_text() == TEXT


def test_revert_stays_with_the_open_file():
    editor = GrammarEditor("small-cnn", DATA)
    ask(editor, "editor.open", str(FILE))
    type_in(editor, MINE)
    ask(editor, "editor.revert")
    ask(editor, "editor.save")
    assert FILE.read_text() == TEXT


@pytest.mark.parametrize(
    "click",
    [
        ("editor.open", "denser"),
        ("editor.revert",),
        ("settings.load_config", "paper"),
        ("settings.load_config", "own.toml"),
    ],
)
def test_unsaved_text_outlives_what_replaces_it_and_the_kernel(workers, click):
    Path("own.toml").write_text('grammar = "a.grammar"')
    lab = Lab(grammar=FILE, data=DATA, workers=workers)
    type_in(lab, MINE)
    ask(lab, *click)
    shown = lab.text
    restart()
    lab = Lab(grammar=FILE, data=DATA, workers=workers)
    assert lab.text == shown != MINE
    assert MINE in offered(lab)


def test_a_file_in_another_folder_is_saved_there(monkeypatch):
    Path("sub").mkdir()
    deep = FILE.rename("sub/deep.grammar").absolute()
    editor = GrammarEditor("sub/deep.grammar", DATA)
    type_in(editor, MINE)
    monkeypatch.chdir("sub")
    ask(editor, "editor.save")
    assert list(deep.parent.parent.rglob("*.grammar")) == [deep] and deep.read_text() == MINE


def test_other_arguments_keep_the_edits_that_they_do_not_concern(workers):
    lab = Lab(data=DATA, workers=workers)
    ask(lab, "editor.open", str(FILE))
    type_in(lab, MINE)
    ask(lab, "settings.set", "population", "7")
    ask(lab, "settings.set", "seed", "7")
    restart()
    lab = Lab(data=DATA, workers=workers, seed=3, folder="other")
    settings = lab.workspace.settings
    assert (lab.text, settings.population, settings.seed) == (MINE, 7, 3)
    assert Lab(grammar="table", data=DATA, workers=workers).grammar.name == "table"


def test_other_data_keeps_an_edited_default_grammar(workers):
    table = Data.from_arrays(np.arange(120.0).reshape(60, 2) % 7, np.arange(60) % 2)
    type_in(Lab(data=DATA, workers=workers), MINE)
    assert Lab(data=table, workers=workers).text == MINE


def test_another_cell_has_its_own_settings(workers, monkeypatch):
    ask(Lab(data=DATA, workers=workers), "settings.set", "population", "7")
    monkeypatch.setattr(cells, "running_cell", lambda: ("another", "1"))
    assert Lab(data=DATA, workers=workers, seed=3).workspace.settings.population != 7


def test_two_notebooks_keep_their_own_documents():
    one = GrammarEditor(data=DATA)
    restart()
    other = GrammarEditor(data=DATA)
    ask(one, "editor.open", str(FILE))
    type_in(one, MINE)
    type_in(other, THEIRS)
    assert (one.text, other.text) == (MINE, THEIRS)


def test_of_two_editors_that_type_at_once_neither_loses():
    one = GrammarEditor(FILE, DATA)
    restart()
    other = GrammarEditor(FILE.absolute(), DATA)
    late = keystroke(other, THEIRS, "them")
    type_in(one, MINE)
    assert other.text == MINE
    assert "edited elsewhere too" in ask(other, *late)
    assert one.text == THEIRS and MINE in offered(one)


def test_a_late_keystroke_goes_to_its_own_document_and_undoes_no_later_one():
    editor = GrammarEditor(FILE, DATA)
    first, second = keystroke(editor, MINE), keystroke(editor, THEIRS)
    ask(editor, "editor.open", "table")
    ask(editor, *second)
    ask(editor, *first)
    assert editor.grammar.name == "table"
    ask(editor, "editor.open", str(FILE))
    assert editor.text == THEIRS


def test_edits_in_the_one_file_format_show_or_can_be_opened():
    key = GrammarEditor(FILE, DATA).workspace.draft.key
    Path(".denser").mkdir()
    for name, text in ((key, MINE), ("of-other-arguments", THIRD)):
        old = {"name": None, "text": text, "on_disk": None, "settings": {"seed": 5}, "options": {}}
        Path(f".denser/{name}.json").write_text(json.dumps(old))
    restart()
    editor = GrammarEditor(FILE, DATA)
    assert (editor.text, editor.workspace.settings.seed) == (MINE, 5)
    assert THIRD in offered(editor)


def test_a_folder_that_cannot_be_written_is_named_and_the_text_stays():
    Path(".denser").touch()
    editor = GrammarEditor(FILE, DATA)
    assert "last only as long as the kernel" in type_in(editor, MINE)
    ask(editor, "editor.save")
    assert FILE.read_text() == editor.text == MINE


def test_edits_to_a_shipped_grammar_do_not_reach_a_lesson_that_loads_it():
    GrammarEditor("denser").text = MINE
    assert GrammarEditor("denser").text == MINE
    assert GrammarEditor(loaded := Grammar.load("denser")).text == loaded.text
