"""Repeating, comparing and reporting runs that train nothing."""

import json
import sys

import numpy as np
import pytest
from pymoo.indicators.hv import HV

import denser
from denser import DenserError
from denser.cli import main

BOTH = ["accuracy", "parameters"]


@pytest.fixture
def study(tmp_path, landscape):
    def study(*strategies, **settings):
        for name in strategies:
            denser.repeat(
                tmp_path / name, 5, evaluations=48, evaluator=landscape, strategy=name, **settings
            )
        return denser.compare(tmp_path)

    return study


def test_her_strategy_is_compared_with_random_search_by_fitness_and_then_by_test(study):
    comparison = study("climb", "random")
    [contrast] = comparison.contrasts()
    assert (contrast.first, contrast.second, contrast.trainings) == ("climb", "random", 48)
    with pytest.raises(DenserError, match="test needs a test of every run"):
        comparison.contrasts("test")
    for run in comparison.runs.values():
        run.test(0), run.test()
    comparison = study()
    assert comparison.contrasts("test")[0].difference == pytest.approx(contrast.difference / 2)
    table = comparison.table()
    assert table.test.equals(table.best / 2) and table.tests.max() == 2
    assert all(text in str(comparison) for text in ("Test accuracy: ", "after 48 evaluations: "))


def test_the_hypervolume_is_the_share_of_one_box_for_all_runs(study, tmp_path):
    comparison = study("nsga2", "random", objectives=BOTH)
    fronts = [
        np.array([[-one.fitness, np.log1p(one.parameters)] for one in run.front])
        for run in comparison.runs.values()
    ]
    best, worst = np.min(np.vstack(fronts), axis=0), np.max(np.vstack(fronts), axis=0)
    reference = worst + 0.1 * (worst - best)
    expected = [HV(ref_point=reference)(front) / np.prod(reference - best) for front in fronts]
    assert list(comparison.table().hypervolume) == pytest.approx(expected)
    [contrast] = comparison.contrasts("hypervolume")
    assert contrast.difference == pytest.approx(np.mean(expected[:5]) - np.mean(expected[5:]))
    assert (
        "Hypervolume" in denser.export(comparison, tmp_path / "a.svg", figure="pareto").read_text()
    )


def test_a_report_says_that_nothing_was_trained(judged, landscape, tmp_path):
    (run := judged(evaluator=landscape, objectives=BOTH)).evolve(evaluations=30)
    run.test()
    report = denser.export(run, tmp_path / "report.html").read_text()
    assert "the landscape made-up gave it 30 results" in report and "Made up." in report
    assert f"recorded test accuracy is {run.best.fitness / 2:.1%}" in report
    assert "NSGA-II" in report and "on the Pareto front" in report and "epochs" not in report


def test_the_command_takes_a_landscape_objectives_and_evaluations(
    landscape, tmp_path, monkeypatch, capsys
):
    def command(*words):
        monkeypatch.setattr(sys, "argv", ["denser", *map(str, words)])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr().out

    options = "--evaluator", landscape, "--objectives", "accuracy,flops", "--evaluations", 30
    assert "The Pareto front:" in command("run", tmp_path / "one", *options)
    found = json.loads(command("run", tmp_path / "many", *options, "--seeds", 2, "--json"))
    assert [(row["trainings"], row["hypervolume"] > 0) for row in found["runs"]] == [(30, True)] * 2


def test_the_test_of_an_earlier_winner_is_not_shown_as_that_of_a_longer_search(judged, landscape):
    (run := judged(evaluator=landscape)).evolve(evaluations=2)
    early = run.test()
    run.evolve(evaluations=60)
    comparison = denser.compare(run)
    assert early.individual is not run.best and comparison.table().test.isna().all()
    assert "is not the best" in comparison.warnings[0]


def test_two_students_code_under_one_name_makes_two_groups(tmp_path, landscape):
    for student, size in (("ana", 3), ("ben", 4)):
        denser.register_strategy(
            "mine",
            lambda search, size=size: [
                search.mutate(search.best) if search.history else search.random()
                for _ in range(size)
            ],
        )
        denser.repeat(tmp_path / student, 2, 3, evaluator=landscape, strategy="mine")
    groups = denser.compare(tmp_path).groups
    assert [(group.name, len(group.runs)) for group in groups] == [
        ("mine in ana", 2),
        ("mine in ben", 2),
    ]
