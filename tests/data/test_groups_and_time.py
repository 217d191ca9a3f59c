"""Rows of one patient stay together, and the future is never trained on."""

import numpy as np
import pandas as pd
import pytest

from denser import Data, DenserError
from denser.data import Ambiguous
from denser.data.folds import folds_of

MONTHS = pd.date_range("2015-01-13", periods=60, freq="30D")


def visits(patients=30, each=4):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(patients), each)
    return pd.DataFrame(
        {
            "patient": [f"p{n}" for n in patient],
            "dose": rng.random(len(patient)),
            "ill": patient % 3 == 0,
        }
    )


def sales(dates=MONTHS):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"when": dates, "price": rng.random(60), "sold": np.arange(60) + rng.random(60)}
    )


def splits(data):
    return data.train, data.validation, data.test


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("given", ["name", "series", "array", "guessed"])
def test_a_group_is_in_one_split_and_one_fold_and_is_no_input(given, seed):
    frame = visits().sample(frac=1, random_state=0).rename(columns={"patient": "patient_id"})
    groups = {"name": "patient_id", "series": frame.patient_id, "array": frame.patient_id.tolist()}
    data = Data.from_arrays(frame, groups=groups.get(given), seed=seed)
    patients = [set(frame.patient_id.iloc[split.rows]) for split in splits(data)]
    assert [len(one) for one in patients] == [18, 6, 6] and len(set.union(*patients)) == 30
    assert data.shape == (1,) and all(set(split.y) == {0, 1} for split in splits(data))

    both = data.train + data.validation
    folds = folds_of(both, 5)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(both)))
    for rest, held in folds:
        assert not set(both.groups[rest]) & set(both.groups[held]) and set(both.y[held]) == {0, 1}


def test_a_few_groups_that_each_have_all_classes_are_enough():
    y = np.arange(90) % 3
    data = Data.from_arrays(np.random.rand(90, 2), y, groups=np.arange(90) // 30)
    assert data.info.sizes == (30, 30, 30) and len(folds_of(data.train + data.validation, 5)) == 2
    assert data.info.folds_for(5) == 2
    with pytest.raises(DenserError, match="“groups” has only 2 values"):
        Data.from_arrays(np.random.rand(90, 2), y, groups=np.arange(90) // 45)


FORMATS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%Y-%m-%d %H:%M",
]


@pytest.mark.parametrize("format", FORMATS)
def test_dates_are_a_question_and_then_give_the_order(format, tmp_path):
    sales(MONTHS.strftime(format)).sample(frac=1, random_state=0).to_csv(
        tmp_path / "a.csv", index=False
    )
    with pytest.raises(Ambiguous, match="time='when' or ignore='when'"):
        Data.load(tmp_path / "a.csv")
    data = Data.load(tmp_path / "a.csv", time="when")
    assert np.concatenate([split.y for split in splits(data)]).astype(int).tolist() == [*range(60)]
    assert data.info.sizes == (36, 12, 12) and data.shape == (1,)
    assert not Data.load(tmp_path / "a.csv", ignore="when").train.in_time


@pytest.mark.parametrize(
    "frame, name",
    [
        (sales(), "when"),
        (sales().set_index("when"), "when"),
        (sales(pd.period_range("2015-01", periods=60, freq="M")), "when"),
        (sales(pd.period_range("2015-01", periods=60, freq="M").strftime("%b-%y")), "when"),
        (sales(pd.period_range("2001Q1", periods=60, freq="Q").astype(str)), "when"),
        (sales(1960 + np.arange(60)).rename(columns={"when": "Year"}), "Year"),
    ],
)
def test_other_forms_of_time_are_not_shuffled_unasked(frame, name):
    with pytest.raises(Ambiguous, match=f"time='{name}'"):
        Data.from_arrays(frame)
    assert Data.from_arrays(frame, time=name).test.y.min() > 48


@pytest.mark.parametrize("format", ["%m.%Y", "%m%Y", "%Y.%m", "%YM%m", "%Y %b", "%Y%m"])
def test_months_that_look_like_numbers_keep_their_order(format, tmp_path):
    months = pd.period_range("2017-01", periods=60, freq="M").strftime(format)
    sales(months).rename(columns={"when": "date"}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Ambiguous, match="time='date'"):
        Data.load(tmp_path / "a.csv")
    for data in (
        Data.load(tmp_path / "a.csv", time="date"),
        Data.from_arrays(pd.read_csv(tmp_path / "a.csv"), time="date"),
    ):
        assert data.test.rows.tolist() == [*range(48, 60)]


def test_each_fold_in_time_is_predicted_from_its_past():
    data = Data.from_arrays(sales(np.repeat(MONTHS[:20], 3)), time="when")
    both = data.train + data.validation
    folds = folds_of(both, 4)
    assert len(folds) == 4 and data.info.folds_for(99) == len(folds_of(both, 99))
    assert all(both.groups[rest].max() < both.groups[held].min() for rest, held in folds)
    rest, latest = data.train.divide(6, seed=0)
    assert rest.y.max() < latest.y.min() and len(latest) == 6


def test_what_leaves_the_order_open_is_refused():
    days = [f"{day:02}/{month:02}/2024" for month in range(1, 7) for day in range(1, 11)]
    for frame, options, message in [
        (sales(days), {"time": "when"}, "may begin with the day or with the month"),
        (sales(["soon", *days[1:]]), {"time": "when"}, "row 0 is soon"),
        (sales([None, *days[1:]]), {"time": "when"}, "row 0 is missing"),
        (sales(), {"time": "when", "groups": "price"}, "not both"),
        (sales()[9:], {"time": "when", "test": sales()[:9]}, "some test examples come before"),
        (sales(), {"groups": [1, 2]}, "one value for each of the 60"),
    ]:
        with pytest.raises(DenserError, match=message):
            Data.from_arrays(frame, **options)


def test_her_own_test_set_stays_whole():
    x, y = np.random.default_rng(0).random((90, 4)), np.arange(90) % 3
    data = Data.from_arrays(x[:60], y[:60], test=(x[60:], y[60:]), groups=np.arange(60) // 3)
    assert np.allclose(data.test.x, x[60:]) and data.info.sizes == (48, 12, 30)
    frame = visits()
    data = Data.from_arrays(frame[:80], test=frame[80:].iloc[:, ::-1], groups="patient")
    assert data.test.rows.tolist() == [*range(80, 120)] and data.classes == ("False", "True")
    for test, message in [
        (x[60:], "a pair"),
        ((x[60:, :2], y[60:]), "are 2"),
        ((x[60:], y), "90 labels"),
    ]:
        with pytest.raises(DenserError, match=message):
            Data.from_arrays(x[:60], y[:60], test=test)
