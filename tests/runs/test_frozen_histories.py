"""A seed's history is a promise: a published run can be made again.

The file is from 0.1.0, whose children could be known networks.
"""

import json

import pytest
from fakes import FakeWorkers
from samples import INPUTS, frozen, small_run

CASES = {
    "ga": {},
    "es": {"strategy": "es", "population": 4, "train_longer": 0.4},
    "race": {"racing": 3},
    "random": {"strategy": "random"},
}


def lines(folder, case):
    run = small_run(folder, FakeWorkers(), revisit=True, **CASES[case])
    run.evolve(8, progress=False)
    return [frozen(one, with_wording=False) for one in run.individuals]


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_history_that_it_always_gave(tmp_path, case):
    assert lines(tmp_path, case) == json.loads((INPUTS / "histories.json").read_text())[case]
