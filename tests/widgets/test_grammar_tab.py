"""What the Grammar tab shows beside the text."""

import json
import re
import threading

import pytest
from asking import ask, settled
from denser.widgets import GrammarEditor
from denser.widgets.painter import painter

from denser import Grammar, Run
from denser.grammar import shipped_grammars


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = Run(tmp_path_factory.mktemp("runs") / "run", evaluator="mnist1d", seed=0)
    run.evolve(evaluations=150)
    return run


def editor_state(editor):
    reply = editor.answer({})
    [name] = re.findall(r'data-editor="(\w+)"', reply["blobs"][reply["page"]])
    return json.loads(reply["blobs"][name])


@pytest.mark.parametrize("typo", ["layer:conv", "layer:convolution"])  # for images, and unknown
@pytest.mark.parametrize(
    ("side", "result"),
    [
        ("survey", "100%"),
        ("evidence", "more accurate"),
        ("rules", "Each box"),
        ("network", "valid in the grammar"),
    ],
)
def test_no_result_is_shown_beside_errors(run, side, result, typo):
    editor, text = GrammarEditor(run), run.grammar.text
    ask(editor, "editor.paste", run.best.phenotype)
    ask(editor, "editor.turn", side)
    assert result in settled(editor)
    page = ask(editor, "editor.write", text.replace("layer:conv1d", typo), "me")
    assert "The grammar has 2 errors" in page and result not in page
    ask(editor, "editor.revert")
    assert result in settled(editor)


def test_the_survey_of_an_earlier_text_is_faded(run):
    editor, turn = GrammarEditor(run), threading.Event()
    ask(editor, "editor.turn", "survey")
    assert "dn-stale" not in settled(editor)
    painter.thread.submit(turn.wait)
    page = ask(editor, "editor.write", editor.text.replace("{1,4}", "{1,2}"), "me")
    turn.set()
    assert "dn-stale" in page and "dn-stale" not in settled(editor)
    ask(editor, "editor.revert")


def test_only_layers_that_suit_the_data_are_completed(run):
    kinds = editor_state(GrammarEditor(run))["words"]["kinds"]
    assert kinds["layer:conv1d"]["offered"] and not kinds["layer:conv"]["offered"]


def test_the_evidence_is_in_words_and_a_click_leads_to_its_edit(run):
    editor, table = GrammarEditor(run), run.evidence().set_index("choice")
    page, chips = settled(editor), editor_state(editor)["chips"]
    assert len(chips) == table.verdict.isin(["better", "worse"]).sum()
    points = round(100 * table.effect["number of <features> at 4"])
    assert chips[0]["text"] == f"4 units instead of 1 → {points} points more accurate"
    assert "no clear effect" not in page
    assert "no clear effect" in ask(editor, "editor.show_unclear", True)

    worse = next(chip for chip in chips if chip["verdict"] == "worse")
    assert worse["text"].endswith("points less accurate")
    assert "Suggested edit" in ask(editor, "editor.point", *worse["args"])
    for _ in range(2):  # a second click does nothing
        ask(editor, "editor.accept", "drop")
        rule, alternative = worse["args"][:2]
        assert editor.grammar.spellings[rule] == [
            one for one in run.grammar.spellings[rule] if one != alternative
        ]
    ask(editor, "editor.revert")


def test_a_run_resumes_after_the_comments_of_its_shipped_grammar_have_changed():
    older = re.sub("#.*\n", "", shipped_grammars()["mnist1d"].read_text("utf-8"))
    Run("old", Grammar.parse(older, "mnist1d"), evaluator="mnist1d").step()
    resumed = Run("old", "mnist1d", evaluator="mnist1d")
    resumed.step()
    assert (resumed.generations, resumed.grammar.text) == (2, older)
