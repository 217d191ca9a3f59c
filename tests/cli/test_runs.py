from types import SimpleNamespace

from denser.cli import options

RUN = "run out --grammar my.grammar --population 4 --epochs 1 --seed 3 --generations"


def test_run_evolves_and_the_same_command_again_resumes(denser, workers):
    first = denser(RUN, 2, "--json")
    assert (first.status, len(first.json["individuals"])) == (0, 8)
    assert "generation 1" in first.err
    spent = len(workers.tasks)
    assert denser(RUN, 2, "--json").json == first.json and len(workers.tasks) == spent
    assert denser(RUN, 3, "--json").json["individuals"][:8] == first.json["individuals"]


def test_run_refuses_options_that_contradict_the_stored_run(denser):
    denser(RUN, 1)
    status, _, err = denser("run out --population 5")
    assert status == 1 and "population was 4 and is now 5" in err


def test_show_lists_the_individuals_and_the_best(denser):
    denser(RUN, 2)
    found = denser("show out --json").json
    best = found["individuals"][found["best"]]
    assert best.keys() >= {"id", "generation", "parents", "phenotype", "status", "fitness"}
    assert best["fitness"] == max(one["fitness"] for one in found["individuals"])
    assert all(one["parents"] for one in found["individuals"][4:])
    assert f"The best is {best['id']}" in denser("show out").out


def test_a_run_that_is_out_of_minutes_ends_well_and_can_be_shown(denser, workers):
    workers.hold()
    outcome = denser(RUN, 2, "--minutes", 0.01, "--json")
    assert (outcome.status, outcome.json["generations"], outcome.json["best"]) == (0, 0, None)
    assert "0 generations" in denser("show out").out
    assert "Evolve it first" in denser("retrain out").err


def test_minutes_count_from_the_start_of_the_command(denser, workers, monkeypatch):
    denser(RUN, 1)
    started = options.psutil.Process().create_time()
    monkeypatch.setattr(options, "time", SimpleNamespace(time=lambda: started + 30))
    assert denser("retrain out --minutes 2").status == 0
    assert 60 < workers.tasks[-1].seconds < 90


def test_retrain_tests_only_when_asked(denser, workers):
    denser(RUN, 1)
    plain = denser("retrain out 2 --epochs 3 --json").json
    assert (plain["individual"], plain["epochs"], plain["test_accuracy"]) == (2, 3, None)
    assert 0 < plain["validation_accuracy"] < 1
    assert denser("retrain out --epochs 1 --test --json").json["test_accuracy"] == 0.75
    assert "test accuracy 75.00%" in denser("show out").out
