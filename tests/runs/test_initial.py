"""Known networks in a run."""

import pytest
from samples import DATA, GRAMMAR, history, small_run

from denser import Config, DenserError, Misfit, Run

KNOWN = "layer:conv num-filters:5 filter-shape:2 act:relu layer:fc"


@pytest.mark.parametrize("strategy", ["ga", "es", "random", "aging", "guided"])
def test_initial_networks_take_the_first_places_of_the_first_generation(
    tmp_path, workers, strategy
):
    (file := tmp_path / "mine.network").write_text(KNOWN.replace(":5", ":7"))
    run = small_run(tmp_path / "run", workers, strategy=strategy, initial=[KNOWN, file])
    run.evolve(2, progress=False)
    first = run.population(0)
    assert [one.origin.kind for one in first] == ["initial"] * 2 + ["random"] * 4
    assert [one.network.layers[0].shape for one in first[:2]] == [(7, 7, 5), (7, 7, 7)]
    assert all(one.origin.kind != "initial" for one in run.population(1))


def test_the_same_call_reopens_the_run_and_a_changed_file_is_another_run(tmp_path, workers):
    (file := tmp_path / "mine.network").write_text(KNOWN)
    run = small_run(tmp_path / "run", workers, initial=file)
    run.step()
    assert history(small_run(run.path, workers, initial=[str(file)])) == history(run)
    file.write_text(KNOWN.replace(":5", ":6"))
    with pytest.raises(DenserError, match="other initial networks"):
        small_run(run.path, workers, initial=[file])
    assert run.branch().settings.initial == ()
    assert (
        small_run(tmp_path / "next", workers, initial=run.fittest(2)).settings.initial[0]
        == run.best.phenotype
    )


def test_a_network_that_the_run_cannot_have_is_refused_before_anything_is_stored(tmp_path, workers):
    with pytest.raises(
        Misfit, match=r"initial network 2\. .*num-filters:50 is above the maximum of 8"
    ):
        small_run(tmp_path / "run", workers, initial=[KNOWN, KNOWN.replace(":5", ":50")])
    with pytest.raises(DenserError, match=r"Initial network 1 cannot be trained\. Too large"):
        small_run(tmp_path / "run", workers, initial=[KNOWN], max_parameters=10)
    assert not (tmp_path / "run").exists()


def test_a_config_names_its_initial_networks_from_its_own_folder(tmp_path):
    (tmp_path / "mine.network").write_text(KNOWN)
    (tmp_path / "run.yaml").write_text("initial: [mine.network]\npopulation: 3")
    assert Config.load(tmp_path / "run.yaml").settings == {
        "initial": [str(tmp_path / "mine.network")],
        "population": 3,
    }


def test_a_text_can_be_inserted(tmp_path, workers):
    run = Run(tmp_path, GRAMMAR, DATA, workers=workers, population=3)
    run.step()
    added = run.insert(KNOWN)
    run.step()
    assert added.status == "ok" and added.phenotype.startswith("layer:conv num-filters:5 ")
