"""The Data tab: its form, the columns' roles, and the reader's questions."""

from html import unescape

import numpy as np
import pandas as pd
import pytest
from denser.widgets import DataPanel, Lab
from denser.widgets.panels.data import groups_of
from fakes import eventually

from denser import Data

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


def test_another_source_keeps_the_target(panel):
    TABLE[:40].to_csv("fewer.csv", index=False)
    click(panel, ("set", "source", "fewer.csv"), ("load",))
    assert (panel.workspace.info.name, roles(panel)[0]) == ("fewer.csv", "target")
    assert "14×14" in click(panel, ("set", "source", "fashion-mini"), ("load",))


def test_an_empty_source_is_refused(panel):
    assert "Source is empty" in click(panel, ("set", "source", " "), ("load",))
    assert panel.workspace.info.name == "pets.csv"


def test_roles_can_be_changed_in_quick_succession(panel):
    click(panel, ("give_role", "ward", "category"), ("give_role", "mass", "ignored"))
    assert (roles(panel), panel.workspace.info.seed) == (["target", "category", "ignored"], 3)
    assert "regression" not in str(panel.workspace.info)
    click(panel, ("give_role", "mass", "target"))
    assert (roles(panel), panel.workspace.info.classes) == (["category", "category", "target"], ())
    assert "kind has no numbers" in click(panel, ("give_role", "kind", "number"))


def test_a_question_is_answered_with_a_button(panel):
    TABLE.assign(tag=range(500, 560)).to_csv("tagged.csv", index=False)
    page = click(panel, ("set", "source", "tagged.csv"), ("load",))
    assert "Is it an identifier" in page and "Leave out “tag”" in page
    assert "Is it an identifier" not in click(panel, ("answer", None))
    click(panel, ("load",))
    click(panel, ("answer", 0), ("answer", 0))
    assert roles(panel) == ["target", "number", "number", "ignored"]


def test_a_long_number_is_rounded_and_not_cut(panel):
    TABLE.assign(mass=TABLE.mass / 100).to_csv("tiny.csv", index=False, float_format="%.7e")
    page = click(panel, ("set", "source", "tiny.csv"), ("load",))
    assert f">{TABLE.mass[0] / 100:.3g} · " in page


def test_the_folds_that_few_groups_allow_are_stated(panel):
    TABLE.assign(ward=np.arange(60) // 12).to_csv("wards.csv", index=False)
    click(panel, ("set", "source", "wards.csv"), ("load",))
    assert "4 folds" in click(panel, ("give_role", "ward", "groups"))


def test_step_waits_for_the_answer_to_a_question(panel):
    TABLE.assign(tag=range(500, 560)).to_csv("tagged.csv", index=False)
    lab = Lab(data=panel.workspace.data)
    click(lab, ("set", "source", "tagged.csv"), ("load",))
    lab.answer({"action": "controls.step", "args": []})
    assert "tagged.csv is not loaded yet" in click(lab) and not lab.run


def test_a_dim_image_is_shown_dim():
    x = np.tile(np.eye(4), (12, 1, 1)) * np.resize([1, 100], 12)[:, None, None]
    dim, bright = groups_of(Data.from_arrays(x, np.arange(12) % 2))
    assert dim.samples[0] != bright.samples[0]
