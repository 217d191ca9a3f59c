"""Codes for missing values, and labels whose pandas index is in another order."""

import numpy as np
import pandas as pd
import pytest

from denser import Data, DenserError
from denser.data import Ambiguous

RNG = np.random.default_rng(0)
AIR = pd.DataFrame({"gas": RNG.uniform(7, 90, 200).round(1), "heat": RNG.normal(3, 9, 200)})
AIR["smog"] = np.where(AIR.heat + RNG.normal(size=200) > 3, "yes", "no")


def fingerprint(*given, **options):
    return Data.from_arrays(*given, **options).info.fingerprint


@pytest.mark.parametrize(("code", "share"), [(-200, 0.84), (-1, 0.1), (999, 0.02), (-99.9, 0.3)])
def test_a_code_for_missing_values_is_a_question(tmp_path, code, share):
    is_missing = np.arange(200) * 7 % 200 < 200 * share
    coded = AIR.assign(gas=AIR.gas.mask(is_missing, code))
    coded.to_csv(tmp_path / "air.csv", index=False, sep=";", decimal=",")
    with pytest.raises(Ambiguous, match=f"missing={code} or numbers='gas'"):
        Data.load(tmp_path / "air.csv")
    meant = fingerprint(AIR.assign(gas=AIR.gas.mask(is_missing)))
    assert Data.load(tmp_path / "air.csv", missing=code).info.fingerprint == meant
    assert fingerprint(coded, missing=f"-7, {code}") == meant
    assert np.float32(code) in Data.from_arrays(coded, numbers="gas").train.x


@pytest.mark.parametrize(
    "values",
    [
        np.r_[np.zeros(150), AIR.gas[:50] + 500],  # no swimming pool
        RNG.integers(-1, 9, 200),  # floors
        AIR.gas.clip(upper=50),  # a cap
        np.r_[AIR.gas[:-1], 5000],  # one outlier
    ],
)
def test_real_values_are_not_taken_for_a_code(values):
    assert Data.from_arrays(AIR.assign(gas=values)).shape == (2,)


def test_a_word_can_be_a_code_and_a_coded_target_is_missing(tmp_path):
    coded = AIR.assign(gas=AIR.gas.astype(object).mask(AIR.index < 9, "broken"))
    coded.to_csv(tmp_path / "air.csv", index=False)
    data = Data.load(tmp_path / "air.csv", missing="broken")
    assert data.info.fingerprint == fingerprint(AIR.assign(gas=AIR.gas[9:]))
    coded = AIR.assign(gas=AIR.gas.mask(AIR.index < 9, -200))
    with pytest.raises(Ambiguous, match="missing=-200"):
        Data.from_arrays(coded, target="gas")
    with pytest.raises(DenserError, match="“gas” in row 0 is missing"):
        Data.from_arrays(coded, target="gas", missing=-200)


def test_a_class_may_be_spelled_like_a_code():
    table = AIR.assign(smog=np.where(AIR.smog == "yes", 1, -1))
    with pytest.raises(Ambiguous, match=r"is missing: it is -1.* categories='smog'"):
        Data.from_arrays(table, missing=-1)
    assert Data.from_arrays(table, missing=-1, categories="smog").classes == ("-1", "1")


def test_labels_and_groups_are_paired_with_the_rows_by_their_index():
    x, y, site = AIR[["gas", "heat"]], AIR.smog, pd.Series(np.arange(200) // 4)
    assert fingerprint(x, y.sort_values()) == fingerprint(x, y)
    assert fingerprint(x, y, groups=site.sample(frac=1)) == fingerprint(x, y, groups=site)
    own = x[:150], y[:150]
    assert fingerprint(*own, test=(x[150:], y[:149:-1])) == fingerprint(*own, test=(x[150:], y[150:]))  # fmt: skip


def test_an_index_that_cannot_pair_the_rows_is_refused():
    shuffled = AIR.sample(frac=1, random_state=0)
    x = shuffled[["gas", "heat"]]
    with pytest.raises(DenserError, match="belong together by position"):
        Data.from_arrays(x.reset_index(drop=True), shuffled.smog)
    with pytest.raises(DenserError, match="some of its labels repeat"):
        Data.from_arrays(x.set_axis(x.index // 2), AIR.smog.set_axis(AIR.index // 2))
