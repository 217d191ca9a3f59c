"""MAP-Elites, and what a strategy can record: notes, groups, the values of a key, and its state."""

import math

import numpy as np
import pytest
from asking import ask, settled
from denser.widgets import Lab
from fakes import FakeWorkers
from samples import small_run

import denser
from denser import DenserError, Run, register_evaluator, register_strategy
from denser.figures import charts
from denser.figures.archive import draw_archive
from denser.figures.family import draw_family
from denser.search.state import dump_state, load_state


@pytest.fixture
def evolved(tmp_path):
    def evolved(generations=4, name="run", **settings):
        run = Run(tmp_path / name, **{"evaluator": "mnist1d"} | settings)
        run.evolve(generations, progress=False)
        return run

    return evolved


def history(run):
    return [(one.phenotype, one.parents, one.origin.note) for one in run.individuals]


def behaviours(network, seed):
    width, depth = np.random.default_rng(seed).uniform(-1, 11, 2)
    return {"quality": network.parameters / 100 - 2, "width": width, "depth": depth}


@pytest.fixture
def behaving():
    shape = {"input_shape": (40, 1), "outputs": 10, "better": {"quality": "higher"}}
    register_evaluator("behaves", behaviours, **shape)
    axes = {"x_axis": "width", "y_axis": "depth", "strategy": "map-elites"}
    return {"grammar": "mnist1d", "evaluator": "behaves", **axes}


# MAP-Elites


def test_the_archive_agrees_with_pyribs(evolved, behaving):
    from ribs.archives import GridArchive

    run = evolved(10, **behaving, cells=6, x_range=(0, 10), y_range="2, 8")
    ranges = [(0, 10), (2, 8)]
    theirs = GridArchive(solution_dim=1, dims=[6, 6], ranges=ranges, qd_score_offset=-3)
    for one in run.individuals:
        theirs.add_single([one.id], one.fitness, [one.scores["width"], one.scores["depth"]])
    ours = run.statistics.archive()
    assert 0.5 < ours.coverage == theirs.stats.coverage < 1
    assert ours.qd_score(offset=-3) == pytest.approx(theirs.stats.qd_score)
    assert sorted(run.archive["id"]) == sorted(theirs.data("solution")[:, 0])
    assert list(run.archive) == ["column", "row", "id", "fitness", "width", "depth"]


def test_every_parent_is_an_elite_of_the_archive_before_it(evolved):
    run = evolved(6, strategy="map-elites")
    for generation in range(1, 6):
        elites = {one.id for one in run.statistics.archive(generation - 1).elites.values()}
        assert {one.parents[0] for one in run.population(generation)} <= elites
    assert run.statistics.archive(0).coverage < run.statistics.archive().coverage
    assert draw_archive(run).count("data-individual") == len(run.archive)


def test_any_run_has_the_default_archive_with_the_same_cells(evolved):
    first, second = evolved(1, strategy="map-elites"), evolved(1, "ga", seed=5)
    ours, theirs = first.statistics.archive(), second.statistics.archive()
    assert (ours.x, ours.y) == (theirs.x, theirs.y) and len(second.archive) > 1


def test_a_metric_on_an_axis_is_measured_in_the_training(tmp_path):
    run = small_run(tmp_path, FakeWorkers(), strategy="map-elites", y_axis="F1")
    run.evolve(2, progress=False)
    assert run.archive["f1"].notna().all()


def test_a_branch_continues_with_the_whole_archive(evolved, tmp_path):
    run = evolved(8, strategy="map-elites")
    branch = run.branch(tmp_path / "branch", population=6)
    assert branch.archive[["column", "row", "fitness"]].equals(
        run.archive[["column", "row", "fitness"]]
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"x_axis": "colour"}, "has no score colour.*An axis can also be"),
        ({"x_axis": "layers"}, "both layers"),
        ({"x_range": (5, 1)}, "first number must be lower"),
        ({"cells": 0}, "from 1 to 50"),
    ],
)
def test_a_wrong_grid_is_refused(evolved, settings, message):
    with pytest.raises(DenserError, match=message):
        evolved(strategy="map-elites", **settings)


def test_her_own_map_elites_keeps_its_name_and_its_runs(evolved, forget):
    register_strategy("map-elites", lambda search: [search.random()])
    run = evolved(2, strategy="map-elites")
    assert len(run.individuals) == 2
    forget()
    with pytest.raises(DenserError, match="another strategy called map-elites"):
        run.step()


# Notes, groups and keys


def small_size(member):
    return -member.parameters


def islands(search):
    if not search.history:
        return [search.random(group=("<b>", np.int64(n % 2))) for n in range(6)]
    children = []
    for n in range(6):
        island = [member for member in search.latest if member.group == ("<b>", n % 2)]
        parent = search.tournament(island, key=small_size)
        children.append(search.mutate(search.mutate(parent, "reverse"), note=f"<i>child {n}"))
    return children


def test_children_inherit_their_group_which_colours_the_pictures(evolved, copy_of):
    register_strategy("islands", islands)
    run = copy_of(evolved(strategy="islands"))
    assert [one.group for one in run.population()] == [("<b>", 0), ("<b>", 1)] * 3
    assert set(run.table()["note"].dropna()) == {f"<i>child {n}" for n in range(6)}
    assert len(charts.fitness_chart(run).axes.collections) == 2
    tree = draw_family(run, run.best)
    assert "group ('&lt;b&gt;', 1)" in tree and "<b>" not in tree


def test_the_lab_shows_the_key_the_note_and_her_operator(evolved, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    register_strategy("islands", islands)
    run = evolved(strategy="islands")
    lab = Lab(run)
    reply = lab.answer({})
    assert "&lt;i&gt;child 1" in reply["blobs"][reply["page"]]
    assert "reverse and 1 more" in settled(lab)
    child = run.population()[0]
    [tournament] = child.origin.tournaments
    assert tournament.values == tuple(-run[id].parameters for id in tournament.entrants)
    page = ask(lab, "evolve.show_child", child.id)
    assert "the highest small size wins" in page and f"<span>{tournament.values[0]:g}<" in page


def test_a_group_must_be_a_name(evolved):
    register_strategy("wrong", lambda search: [search.random(group=[0.5])])
    with pytest.raises(DenserError, match="A group is a whole number, a text"):
        evolved(strategy="wrong")


# State


def annealing(search):
    if not search.history:
        return [search.random()]
    current = search.state.get("current", search.best)
    temperature = search.state.get("temperature", 0.2)
    for child in search.latest:
        if search.rng.random() < math.exp(min(child.score - current.score, 0) / temperature):
            current = child
    search.state.update(current=current, temperature=0.9 * temperature)
    return [search.mutate(current, note=f"temperature {temperature}")]


def test_a_strategy_with_state_resumes_exactly(evolved, copy_of):
    register_strategy("annealing", annealing)
    whole, resumed = (
        evolved(20, strategy="annealing"),
        copy_of(evolved(7, "b", strategy="annealing")),
    )
    resumed.evolve(20, progress=False)
    assert history(resumed) == history(whole)
    assert whole.search().state["temperature"] == pytest.approx(0.2 * 0.9**19)
    assert any(one.parents != (one.id - 1,) for one in whole.individuals[1:])
    branch = whole.branch()
    assert branch.search().state == {}
    branch.step()


def test_a_state_comes_back_with_its_types(evolved):
    members = evolved(1).search().history
    state = {(1, "a"): [members[2], (np.float32(0.1), None)], "dict": {"member": 1}, 3: math.inf}
    assert load_state(dump_state(state), members.__getitem__) == state
    array = load_state(dump_state({"a": np.ones((0, 3), np.int8)}), members.__getitem__)["a"]
    assert (array.shape, array.dtype) == ((0, 3), np.int8)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (lambda search: {1}, "cannot hold a set"),
        (lambda search: search.random(), "cannot hold a new child"),
        (lambda search: "x" * 2_000_000, "over 1 MB"),
    ],
)
def test_a_state_that_cannot_be_saved_is_refused(evolved, value, message):
    def remembers(search):
        search.state["value"] = value(search)
        return [search.random()]

    register_strategy("remembers", remembers)
    with pytest.raises(DenserError, match=message):
        evolved(strategy="remembers")


def test_an_individual_has_every_attribute_of_its_member(evolved):
    run = evolved(objectives=["accuracy", "flops"])
    search, version = run.search(), run.version
    for member in search.history:
        for name in vars(member).keys() - {"won"}:
            assert getattr(run[member], name) == getattr(member, name), name
    assert search.mutate(search.best).origin.parents == (run.best.id,) and run.version == version
    assert isinstance(search, denser.Search) and len(run.search(1).history) == 12
