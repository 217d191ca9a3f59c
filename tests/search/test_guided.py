import math
from random import Random
from statistics import fmean

import pandas as pd
import pytest
from asking import ask
from denser.widgets import Lab
from fakes import FakeWorkers
from samples import GRAMMAR, RICH_GRAMMAR, history, small_run
from scipy.stats import spearmanr

import denser
from denser.genotype import random_genotype
from denser.search.surrogate import Surrogate

SPACE = denser.Space(GRAMMAR, (8, 8, 1), 3)


def log_rate(network):
    return math.log10(network.phenotype.learning.properties["lr"])


@pytest.mark.parametrize(
    "score",
    [
        lambda network: sum(layer.kind == "conv" for layer in network.layers),
        lambda network: len(network.layers),
        lambda network: sum(layer.properties.get("num-filters", 0) for layer in network.layers),
        log_rate,
    ],
    ids=["an alternative", "the length", "whole numbers", "a float"],
)
def test_the_surrogate_learns_a_planted_effect(score):
    genotypes = [random_genotype(GRAMMAR, Random(n), "full") for n in range(200)]
    scores = [score(SPACE.network(genotype)) for genotype in genotypes]
    expected, _ = Surrogate(GRAMMAR, genotypes[:150], scores[:150]).predict(genotypes[150:])
    assert spearmanr(expected, scores[150:]).statistic > 0.7


def test_the_surrogate_doubts_the_unknown_and_copes_with_one_score():
    known, other = (random_genotype(RICH_GRAMMAR, Random(n)) for n in range(2))
    model = Surrogate(RICH_GRAMMAR, [known], [0.5])
    expected, doubt = model.predict([known, other])
    assert doubt[0] < doubt[1]
    assert [model.score_at(rank) for rank in expected] == [0.5, 0.5]


def test_it_beats_blind_mutation_on_the_shipped_landscape(tmp_path):
    def mean_best(name, **settings):
        runs = denser.repeat(
            tmp_path / name, 8, evaluations=40, evaluator="mnist1d", strategy="guided", **settings
        )
        return fmean(run.best.fitness for run in runs)

    assert mean_best("guided") > mean_best("blind", brood=1) + 0.02


def test_expectations_are_in_the_fitnesss_units_where_lower_is_better(tmp_path, forget):
    denser.register_evaluator(
        "cost",
        lambda network, seed: {"cost": 10 + log_rate(network)},
        input_shape=(8, 8, 1),
        outputs=3,
        better={"cost": "lower"},
    )
    run = denser.Run(tmp_path, GRAMMAR, evaluator="cost", strategy="guided")
    run.evolve(4, progress=False)
    assert all(one.expected is None for one in run.population(0))
    assert all(7 <= one.expected <= 9 for one in run.individuals[12:])
    assert run.table().expected.notna().sum() == 12


def test_it_resumes_exactly(tmp_path, workers, reopen):
    whole, broken = (small_run(tmp_path / name, workers, strategy="guided") for name in "ab")
    whole.evolve(4)
    broken.evolve(2)
    broken = reopen(broken, FakeWorkers(1))
    broken.evolve(4)
    assert history(broken) == history(whole)


def test_the_lab_shows_what_was_expected_beside_what_came(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = denser.Run("run", evaluator="mnist1d", strategy="guided")
    run.evolve(3, progress=False)
    child, lab = run.population()[0], Lab(run)
    page = ask(lab, "controls.select", child.id)
    assert f'<td class="expected">{child.expected:.1%}</td>' in page
    assert f"predicted a fitness of {child.expected:.1%}." in page


def test_its_table_exports_with_a_column_for_the_expectations(tmp_path):
    run = denser.Run(tmp_path / "run", evaluator="mnist1d", strategy="guided")
    run.evolve(3, progress=False)
    denser.export(run, tmp_path / "run.csv")
    assert pd.read_csv(tmp_path / "run.csv").expected.notna().tolist() == [False] * 12 + [True] * 8


def test_a_branch_has_the_best_network_however_old_it_is(tmp_path):
    run = denser.Run(tmp_path / "run", evaluator="mnist1d", strategy="guided")
    run.evolve(30, progress=False)
    assert run.best.id < len(run.individuals) - 12
    assert run.branch().best.phenotype == run.best.phenotype


def test_it_learns_to_avoid_what_fails(tmp_path, forget):
    def judge(network, seed):
        if "act:linear" in str(network.phenotype):
            raise denser.NoScore("linear")
        return log_rate(network)

    denser.register_evaluator("picky", judge, input_shape=(8, 8, 1), outputs=3)
    runs = denser.repeat(tmp_path, 3, 16, grammar=GRAMMAR, evaluator="picky", strategy="guided")
    late = [one.status for run in runs for one in run.individuals[-32:]]
    assert late.count("ok") > 0.7 * len(late)
