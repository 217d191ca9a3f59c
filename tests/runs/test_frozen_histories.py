"""A seed's history is a promise: a published run can be made again. The file is format 1's."""

import json
from dataclasses import asdict
from hashlib import sha256

import pytest
from fakes import FakeWorkers
from samples import INPUTS, small_run

CASES = {
    "ga": {},
    "es": {"strategy": "es", "population": 4, "train_longer": 0.4},
    "race": {"racing": 3},
    "random": {"strategy": "random"},
}


def digest(value):
    return sha256(json.dumps(value).encode()).hexdigest()[:8]


def frozen(one):
    """One line for an individual, from its genes to the seed and the budget of each training."""
    origin = one.origin
    changes = [asdict(change) for change in origin.changes]
    born = digest(
        [one.genotype.to_json(), one.phenotype, origin.tournaments, changes, origin.redraws]
    )
    results = [
        (e.fitness, e.effort, digest([e.budget, e.seed, e.weights, e.reason]), e.repeats)
        for e in one.evaluations
    ]
    return f"{one.generation} {origin.kind} {list(one.parents)} {born} {results}"


def lines(folder, case):
    run = small_run(folder, FakeWorkers(), **CASES[case])
    run.evolve(8, progress=False)
    return [frozen(one) for one in run.individuals]


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_history_that_it_always_gave(tmp_path, case):
    assert lines(tmp_path, case) == json.loads((INPUTS / "histories.json").read_text())[case]
