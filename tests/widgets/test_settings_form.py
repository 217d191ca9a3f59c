"""The settings form, which is made from the definitions of the settings."""

import re

import pytest
from asking import ask, settled
from denser.widgets import Lab, Stepper
from samples import DATA, GRAMMAR

import denser
from denser.search import STRATEGIES, random_search
from denser.search.settings import COMMON, definition


@pytest.fixture
def stepper(tmp_path, monkeypatch, workers):
    monkeypatch.chdir(tmp_path)
    return Stepper(grammar=GRAMMAR, data=DATA, workers=workers, epochs=2)


def rows(page):
    return re.findall(r'id="setting-([^"]+)"', page)


def test_a_new_lab_opens_on_evolve_unless_it_is_given_a_grammar(stepper, workers):
    assert "How a run goes" in ask(Lab(data=DATA, workers=workers))
    assert Lab(grammar=GRAMMAR, data=DATA, workers=workers).tab == "editor"


def test_six_settings_are_shown_and_the_groups_hold_all_others(stepper):
    page = ask(stepper)
    basic = ["strategy", "population", "tournament", "crossover_rate", "mutation_rate", "seed"]
    assert rows(page) == basic
    assert ">Random search<" in page and "not the default: Epochs" in page
    for group in re.findall(r'"settings.fold" data-args="\["([^"]+)', page):
        ask(stepper, "settings.fold", group)
    every = {*COMMON, *STRATEGIES["ga"].settings, "device"} - {"operators", "initial"}
    assert set(rows(ask(stepper))) == every


def test_a_folded_group_names_its_changed_settings(stepper):
    assert "changed: Random mirroring" in ask(stepper, "settings.set", "flip", "True")
    assert '<option value="True" selected>Yes' in ask(stepper, "settings.fold", "Training")


def test_an_error_stands_beside_its_field_until_the_next_entry(stepper):
    page = ask(stepper, "settings.set", "population", "<b>")
    row = page.split('id="setting-population"')[1].split('id="setting-')[0]
    assert "This cannot be '<b>'. It must be a whole number from 1 to 10,000." in row
    assert 'value="12"' in row and page.count('role="alert"') == 1
    assert 'role="alert"' not in ask(stepper, "settings.set", "population", "4")


def test_objectives_are_ticked_and_unticked(stepper):
    def tick(objective, on=True):
        ask(stepper, "settings.set_objective", objective, on)
        return stepper.workspace.settings.strategy, stepper.workspace.settings.objectives

    assert tick("flops") == ("nsga2", ("fitness", "flops"))
    assert tick("flops", False) == ("ga", ())
    ask(stepper, "settings.set", "strategy", "nsga2")
    assert tick("parameters", False) == ("nsga2", ("fitness",))
    tick("layers"), ask(stepper, "controls.step"), settled(stepper)
    assert stepper.run.settings.objectives == ("accuracy", "layers")
    assert tick("f1") == ("nsga2", ("accuracy", "layers", "f1"))
    tick("f1", False)
    assert not stepper.workspace.edits


def test_a_users_strategy_gets_labels_menus_and_groups(stepper, monkeypatch):
    monkeypatch.setitem(STRATEGIES, "mine", None)  # so that it is removed afterwards
    del STRATEGIES["mine"]
    cooling = denser.Setting("a", "A <i> mutation", options={"a": "Fast"}, group="Cooling")
    settings = {"start_heat": 1.5, "cooling": cooling}
    denser.register_strategy("mine", lambda search: random_search.ask(search), settings=settings)
    page = ask(stepper, "settings.set", "strategy", "mine")
    assert ">Start heat<" in page and "cooling" not in rows(page)
    reply = stepper.answer({"action": "settings.fold", "args": ["Cooling"]})
    html = reply["blobs"][reply["page"]]
    assert ">Fast<" in html and "A &lt;i&gt; <span" in html


def test_every_built_in_setting_has_a_label_and_a_sentence():
    own = [one for found in STRATEGIES.values() if found.shipped for one in found.settings.values()]
    for setting in [*map(definition, COMMON), *own]:
        assert setting.label and re.fullmatch(r"[A-Z].*\.", setting.description), setting


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("population", 2.5, "a whole number from 1 to 10,000"),
        ("epochs", "many", "a whole number from 1 to 1,000,000"),
        ("seconds", 0, "a number that is above 0"),
        ("seed", -1, "a whole number that is at least 0 and below 9,223,372,036,854,775,808"),
        ("elite", 1, "a number that is at least 0 and below 1"),
        ("mutation_rate", float("inf"), "a number from 0 to 1"),
        ("flip", "maybe", "True or False"),
        ("fitness", 3, "a word"),
        ("objectives", list("abcdef"), "a list of at most 5 items"),
        ("operators", {"add-unit": 2}, "a dict that gives each name a number from 0 to 1"),
        ("lengths", "long", "'short' or 'full', or a dict that gives each name a list"),
    ],
)
def test_a_refusal_says_which_values_are_allowed(name, value, allowed):
    with pytest.raises(denser.DenserError) as refusal:
        denser.Settings.read({name: value})
    assert str(refusal.value) == f"{name} cannot be {value!r}. It must be {allowed}."
