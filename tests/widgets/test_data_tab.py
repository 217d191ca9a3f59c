"""The Data tab: its form, the columns' roles, and the reader's questions."""

from html import unescape

import numpy as np
import pandas as pd
import pytest
from asking import ask
from denser.widgets import DataPanel, Lab, Stepper
from denser.widgets.data_form import CHOICES, LABELS
from denser.widgets.panels.data import groups_of
from fakes import eventually

from denser import Data, DenserError, Run
from denser.data import NAMED, Options
from denser.data.named import PROBLEMS

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"kind": ["cat", "dog"] * 30, "ward": np.arange(60) % 3, "mass": RNG.normal(size=60)}
)


@pytest.fixture
def panel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("pets.csv", index=False)
    return DataPanel(Data.load("pets.csv", 3, target="kind"))


def click(panel, *actions):
    """The page, once what the actions began is done."""
    for action, *args in actions:
        panel.answer({"action": f"data.{action}", "args": args})
    eventually(lambda: panel.answer({})["again"] > 1000)
    reply = panel.answer({})
    return unescape(reply["blobs"][reply["page"]])


def roles(panel):
    return [role.role for role in panel.workspace.data.roles]


def test_another_source_offers_its_own_columns_and_takes_over_no_option(panel):
    TABLE.rename(columns={"kind": "species"}).to_csv("other.csv", index=False)
    page = click(panel, ("set", "task", "classification"), ("set", "source", "other.csv"))
    assert '<option value="species"' in page and '<option value="kind"' not in page
    assert "The data is still pets.csv. Press Load to use other.csv." in page
    assert "Press Load" not in click(panel, ("set", "source", "pets.csv"))
    click(panel, ("set", "source", "other.csv"))
    assert "a number, in the column “mass”" in click(panel, ("load",))
    assert "2 classes, in the column “species”" in click(
        panel, ("set", "target", "species"), ("load",)
    )
    assert "14×14" in click(panel, ("set", "source", "fashion-mini"), ("load",))


def test_an_empty_source_is_refused(panel):
    assert "Choose a data set" in click(panel, ("set", "source", " "), ("load",))
    assert panel.workspace.info.name == "pets.csv"


def test_roles_can_be_changed_in_quick_succession(panel):
    click(panel, ("give_role", "ward", "category"), ("give_role", "mass", "ignored"))
    assert (roles(panel), panel.workspace.info.seed) == (["target", "category", "ignored"], 3)
    assert "regression" not in str(panel.workspace.info)
    click(panel, ("give_role", "mass", "target"))
    assert (roles(panel), panel.workspace.info.classes) == (["category", "category", "target"], ())
    assert "“kind” has no numbers" in click(panel, ("give_role", "kind", "number"))


def test_a_question_is_answered_with_a_button(panel):
    TABLE.assign(tag=range(500, 560)).to_csv("tagged.csv", index=False)
    page = click(panel, ("set", "source", "tagged.csv"), ("set", "target", "kind"), ("load",))
    assert "Training data" not in page and page.count("pets.csv") == 1  # in Cancel
    assert "Is it an identifier" in page and "Leave out “tag”" in page
    assert "Is it an identifier" not in click(panel, ("answer", None))
    click(panel, ("set", "source", "tagged.csv"), ("set", "target", "kind"), ("load",))
    click(panel, ("answer", 0), ("answer", 0))
    assert roles(panel) == ["target", "number", "number", "ignored"]


def test_a_long_number_is_rounded_and_not_cut(panel):
    TABLE.assign(mass=TABLE.mass / 100).to_csv("tiny.csv", index=False, float_format="%.7e")
    page = click(panel, ("set", "source", "tiny.csv"), ("set", "target", "kind"), ("load",))
    assert f">{TABLE.mass[0] / 100:.3g} · " in page


def test_the_folds_that_few_groups_allow_are_stated(panel):
    TABLE.assign(ward=np.arange(60) // 12).to_csv("wards.csv", index=False)
    click(panel, ("set", "source", "wards.csv"), ("set", "target", "kind"), ("load",))
    assert "4 folds" in click(panel, ("give_role", "ward", "groups"))


def test_step_waits_for_the_answer_to_a_question(panel):
    TABLE.assign(tag=range(500, 560)).to_csv("tagged.csv", index=False)
    lab = Lab(data=panel.workspace.data)
    click(lab, ("set", "source", "tagged.csv"), ("set", "target", "kind"))
    lab.answer({"action": "controls.step", "args": []})
    assert "tagged.csv is not loaded yet. Press Load" in click(lab) and not lab.run
    click(lab, ("load",))
    lab.answer({"action": "controls.step", "args": []})
    assert "First answer the question" in click(lab) and not lab.run
    assert "tagged.csv is not loaded" not in click(lab, ("answer", None))
    lab.panels["data"].require_loaded_data()


@pytest.mark.parametrize("show", [DataPanel, lambda file: Lab(data=file)], ids=["panel", "lab"])
def test_a_file_in_the_cell_gets_its_question_once(panel, show):
    TABLE.assign(tag=range(500, 560), last=TABLE.kind).drop(columns="kind").to_csv(
        "tagged.csv", index=False
    )
    view = show("tagged.csv")
    assert "Leave out “tag”" in click(view)
    assert "Leave out “tag”" not in click(DataPanel())
    assert "in the column “last”" in click(view, ("answer", 0))
    again = show("tagged.csv")
    assert (again.workspace.question, again.workspace.info.options.ignore) == (None, ("tag",))
    with pytest.raises(DenserError, match="ignore='tag'"):
        Stepper(data="tagged.csv")  # It has no Data tab to ask in.


def test_a_column_is_busy_while_its_role_changes(panel):
    with panel.panels["data"].one_at_a_time:
        assert ask(panel, "data.give_role", "ward", "category").count('aria-busy="true"') == 1
    page = click(panel)
    assert 'aria-busy="true"' not in page
    assert "2 input columns" in page and "receives 5 numbers" in page


def test_every_option_and_every_named_data_set_is_explained(panel):
    assert LABELS.keys() == Options.model_fields.keys() and PROBLEMS.keys() == NAMED.keys()
    for name in LABELS.keys() - {"header"}:
        assert list(CHOICES.get(name, ())) == Options.choices(name)
    assert "The first row holds" not in click(panel)
    click(panel, ("show_all_options", True), ("set", "header", "True"), ("load",))
    assert '<option value="True" selected>the names of the columns' in click(panel)
    assert PROBLEMS["mnist1d"] in click(DataPanel("mnist1d"))


def test_a_dim_image_is_shown_dim():
    x = np.tile(np.eye(4), (12, 1, 1)) * np.resize([1, 100], 12)[:, None, None]
    dim, bright = groups_of(Data.from_arrays(x, np.arange(12) % 2))
    assert dim.samples[0] != bright.samples[0]


def test_the_examples_show_after_leaving_a_run_on_equal_data(panel):
    Run("runs/run-1", data=Data.load("pets.csv", target="kind"))
    lab = Lab(data=Data.load("pets.csv", target="kind"))
    for name in ("run-1", ""):
        ask(lab, "controls.open_run", name), ask(lab, "controls.open_tab", "data")
        page = click(lab, ("turn", "classes"))
        assert "dn-classes" in page and "Reading the data" not in page
