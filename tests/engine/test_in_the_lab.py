"""The kernel's half of the Lab, with a user's own code and with runs that train nothing."""

import own_code
import pytest
from asking import ask, settled
from denser.widgets import Lab, RunComparison, workspace
from fakes import FakeWorkers
from samples import DATA, GRAMMAR, small_run

import denser


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def step(lab):
    ask(lab, "controls.step")
    return settled(lab)


def assert_every_tab_draws(lab):
    clicks = [("controls.open_tab", kind.name) for kind in lab.kinds]
    clicks += [
        ("controls.open_tab", "explore"),
        ("explore.turn", "family"),
        ("explore.turn", "genes"),
    ]
    clicks += [("controls.open_tab", "evolve"), ("evolve.show_part", "settings")]
    for click in clicks:
        assert 'role="alert"' not in ask(lab, *click) + settled(lab), click


@pytest.mark.parametrize(
    "settings", [{"strategy": "climb"}, {"objectives": ["fitness", "flops"]}], ids=str
)
def test_every_tab_draws_on_a_landscape_also_without_her_code(landscape, forget, settings):
    lab = Lab(evaluator=landscape, operators={"reverse": 0.5}, **settings)
    assert_every_tab_draws(lab)
    step(lab), step(lab)
    assert lab.run.generations == 2
    forget()
    assert_every_tab_draws(lab)
    assert "register_" in step(lab)


def test_her_settings_and_operators_are_in_the_form_and_reach_the_run():
    lab = Lab(grammar=own_code.GRAMMAR, evaluator="judge")
    ask(lab, "controls.open_tab", "evolve")
    page = ask(lab, "settings.set", "strategy", "climb")
    assert 'name="brood"' in page and 'name="tournament"' not in page
    assert "group-Training" not in page
    assert "This cannot be '0'" in ask(lab, "settings.set", "brood", "0")
    ask(lab, "settings.set", "brood", "5"), ask(lab, "settings.set", "operators.reverse", "0.4")
    step(lab)
    assert (lab.run.settings.brood, lab.run.settings.operators) == (5, {"reverse": 0.4})
    ask(lab, "settings.set", "operators.reverse", "")
    ask(lab, "controls.branch", False), settled(lab)
    assert lab.run.description.branched_from and lab.run.settings.operators == {}


def test_her_operator_is_in_the_sandbox_and_its_fault_leaves_the_buttons(landscape):
    denser.register_operator("bad", lambda grammar, genotype, rng: 1 / 0)
    lab = Lab(evaluator=landscape)
    assert "Your own" in ask(lab, "controls.open_tab", "operators")
    page = ask(lab, "operators.choose", "bad")
    assert "ZeroDivisionError" in page and "add-unit" in page
    assert "Reversed its layers." in ask(lab, "operators.choose", "reverse")


def test_a_test_on_a_landscape_shows_on_the_card_and_in_the_comparison(landscape):
    lab = Lab(evaluator=landscape)
    step(lab)
    shown = f"{lab.run.best.fitness / 2:.1%}"
    assert f"Test accuracy {shown}" in ask(lab, "controls.test", lab.run.best.id)
    assert shown in settled(RunComparison("runs"))


def test_a_network_of_the_front_can_be_retrained():
    lab = Lab(
        grammar=GRAMMAR, data=DATA, workers=FakeWorkers(), objectives=["accuracy", "parameters"]
    )
    step(lab), step(lab)
    smallest = lab.run.front[-1]
    ask(lab, "controls.retrain", smallest.id), settled(lab)
    assert lab.run.retrainings[0].individual == smallest.id


def test_the_labs_workers_hold_for_a_run_that_it_switches_to(workers):
    for name in ("a", "b"):
        small_run(f"runs/{name}", FakeWorkers()).step()
    lab = Lab("runs/a", workers=workers)
    ask(lab, "controls.open_run", "b")
    assert lab.run.path.name == "b" and lab.run.compute.workers is workers


def test_an_edit_shows_when_the_cell_runs_again_and_a_button_starts_a_new_run():
    def cell(ask_strategy, brood=3):
        denser.register_strategy("climb", ask_strategy, settings={"brood": brood})
        return Lab(grammar=own_code.GRAMMAR, evaluator="judge", strategy="climb")

    def reversed_climb(search):
        return own_code.climb(search)[::-1]

    step(first := cell(own_code.climb))
    assert "earlier code" not in ask(cell(own_code.climb))
    assert "default of the setting brood was 3 and is now 5" in ask(cell(own_code.climb, brood=5))
    lab = cell(reversed_climb)
    assert lab.run is first.run and "the strategy “climb” has been edited" in ask(lab)
    ask(lab, "controls.start_again")
    assert "earlier code" not in settled(lab) + step(lab)
    assert cell(reversed_climb).run is lab.run is not first.run
    assert (first.run.generations, lab.run.generations) == (1, 1)


def test_a_branch_says_which_networks_it_had_no_room_for():
    step(lab := Lab(grammar=own_code.GRAMMAR, evaluator="judge", population=5))
    ask(lab, "settings.set", "population", "3")
    ask(lab, "controls.branch", False)
    page = settled(lab)
    assert "starts with 3 networks" in page and "no room for 2 more" in page


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize("restarts", [False, True])
def test_gene_edits_outlive_the_cell_and_the_kernel(has_run, restarts):
    def cell():
        lab = Lab(grammar=own_code.GRAMMAR, evaluator="judge")
        ask(lab, "controls.open_tab", "inspect")
        return lab, lab.panels["inspect"]

    lab, _ = cell()
    if has_run:
        step(lab), step(lab)
        ask(lab, "controls.select", 3)
    else:
        ask(lab, "inspect.another")
    lab, before = cell()
    width = before.links.genotype.units[0].genes[1].alternative
    ask(lab, "inspect.set_alternative", 1, str((width + 1) % 3))
    if restarts:
        workspace._workspaces.clear()
    lab, after = cell()
    assert after.specimen.name == ("#3" if has_run else "Sample 2")
    assert after.edits == before.edits and after.links.genotype != after.specimen.genotype
    ask(lab, "inspect.undo")
    assert not cell()[1].edits


def test_the_pasted_network_outlives_the_cell_the_kernel_and_the_first_step():
    def pasted():
        lab = Lab(grammar=own_code.GRAMMAR, evaluator="judge")
        return lab, lab.panels["editor"].pasted

    ask(pasted()[0], "editor.paste", "layer:fc")
    workspace._workspaces.clear()
    lab, before = pasted()
    step(lab)
    assert before == pasted()[1] == "layer:fc"
