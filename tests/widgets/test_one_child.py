"""The One child view must show what really happened, one phase at a time."""

import re
from dataclasses import replace

import pytest
from asking import ask, settled
from denser.widgets import Lab, Sandbox, genotype_rows, one_child
from samples import INPUTS

from denser import Run, register_operator
from denser.genotype import Change
from denser.genotype.crossover import one_point


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evolved(generations, **settings):
    run = Run("run", evaluator="mnist1d", **settings)
    run.evolve(generations, progress=False)
    return run


def flat(row):
    return [tile for module in row for tile in module if tile]


def shown_phase(page):
    return re.search(r'id="phase-(\w+)"', page)[1]


def test_the_rows_are_those_of_the_real_crossover_and_mutations():
    run = evolved(6, population=16)
    children = [one for one in run.individuals if one.origin.kind == "bred"]
    marks = set()
    for child in children:
        *parents, crossed = one_child.crossover(run, child)["rows"]
        passed_on = [tile for row in parents for tile in flat(row) if tile.mark != "unused"]
        assert sorted((t.colour, t.unit.genes) for t in passed_on) == sorted(
            (t.colour, t.unit.genes) for t in flat(crossed)
        )

        rows = one_child.mutation(run, child)["rows"]
        assert [tile.unit for tile in flat(rows[0])] == [tile.unit for tile in flat(crossed)]
        assert [tile.unit for tile in flat(rows[-1])] == child.genotype.units
        marked = [tile for row in rows for tile in flat(row) if tile.mark]
        if len(mutations := child.origin.mutations) == 1:
            assert {tile.unit.id for tile in marked} == set(mutations[0].units)
            marks |= {(mutations[0].operator, tile.mark) for tile in marked}
    assert {child.origin.crossover.operator for child in children if child.origin.crossover} == {
        "one-point",
        "bit-mask",
    }
    assert marks == {
        ("add-unit", "added"),
        ("replicate-unit", "copy"),
        ("remove-unit", "removed"),
        ("change-alternative", "changed"),
    }


def test_a_new_unit_with_the_id_of_a_removed_one_is_not_called_changed():
    run = evolved(1)
    parent = run[0].genotype
    old, other = parent.modules[0][-1], run[1].genotype.modules[0][0]
    child = parent.with_module(0, [*parent.modules[0][:-1], replace(other, id=old.id)])
    changes = [Change("remove-unit", "", (old.id,)), Change("add-unit", "", (old.id,))]
    before = genotype_rows.tiles(run.space, parent, "first")
    rows = genotype_rows.mutated_rows(run.space, before, child, changes)
    assert [tile.mark for row in rows for tile in flat(row) if tile.mark] == ["removed", "added"]


def test_next_phase_follows_one_child_and_shows_nothing_too_early():
    lab = Lab(evolved(1))
    children = set()
    for phase in ("select", "cross", "mutate", "evaluate"):
        ask(lab, "controls.step_phase")
        page = settled(lab)
        assert (shown_phase(page), lab.run.phase) == (phase, phase)
        assert ("The graph of network" in page) == (phase == "evaluate")
        children.add(re.search(r'<option value="(\d+)" selected', page)[1])
        if phase == "select":
            ask(lab, "evolve.show_part", "population")
            page = ask(lab, "controls.select", lab.run.population()[-1].id)
            assert "still being made" in page and "The graph of network" not in page
            ask(lab, "controls.select_best"), ask(lab, "evolve.show_part", "child")
    assert len(children) == 1 and lab.run.generations == 2


def test_a_finished_generation_is_replayed_without_evolving():
    lab = Lab(run := evolved(3))
    child = run.population(1)[-1]
    ask(lab, "controls.open_tab", "explore"), ask(lab, "controls.select", child.id)
    assert lab.workspace.generation == 1
    phases = [shown_phase(ask(lab, "evolve.show_child", child.id))]
    phases += [shown_phase(ask(lab, "controls.step_phase")) for _ in range(7)]
    assert phases == ["select", "cross", "mutate", "evaluate"] * 2
    assert (lab.workspace.generation, run.latest_generation) == (2, 2)
    assert "This is a replay of generation 1" in ask(lab, "evolve.rewind", "1")


def test_step_brings_the_population_into_sight():
    lab = Lab(evolved(1))
    ask(lab, "evolve.show_part", "settings"), ask(lab, "controls.open_tab", "inspect")
    ask(lab, "controls.step")
    assert 'id="population-view"' in settled(lab) and lab.run.generations == 2


def test_the_operators_tab_opens_on_a_child_and_says_why_an_operator_makes_none():
    sandbox = Sandbox(grammar="cells")
    assert 'data-mark="changed"' in ask(sandbox)
    assert "as many units as the grammar allows" in ask(sandbox, "operators.choose", "add-unit")


def own_crossover(grammar, first, second, rng):
    """It returns the record of a one-point crossover, but its child is another one."""
    if children := one_point(grammar, first, second, rng):
        child, change = children[0]
        return child.with_module(0, child.modules[0][::-1]), change


@pytest.mark.parametrize("case", ["es", "aging", "nsga2", "guided", "random", "own", "stored"])
def test_every_phase_of_every_kind_of_run_draws(case, forget):
    if case == "stored":
        run = Run.open(INPUTS / "format-1" / "ga.zip")
    elif case == "own":
        register_operator("mine", own_crossover, parents=2)
        run = evolved(2, operators={"mine": 1})
        assert not any(one.origin.crossover.cuts for one in run.individuals if one.parents[1:])
    else:
        run = evolved(2, strategy=case, population=5)
    lab = Lab(run)
    for generation in (0, 1):
        for child in one_child.children_of(run.population(generation))[:3]:
            ask(lab, "evolve.show_child", child.id)
            for phase in run.phases(generation):
                assert shown_phase(ask(lab, "evolve.show_phase", phase)) == phase
