"""Leaks are found by a column's values, whatever it is called. The labels here are random."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.neighbors import KNeighborsClassifier

from denser import Data
from denser.data import Ambiguous, Options


def visits(patients=120, each=5, seed=0):
    """Each patient has a random label, and measurements by which a model can recognise her."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), each)
    x = rng.normal(size=(patients, 4))[who] + 0.05 * rng.normal(size=(len(who), 4))
    labels = rng.permutation(patients) % 2
    return pd.DataFrame(x).add_prefix("x").assign(who=who + 1, ill=labels[who])


def recording(rows=1200):
    """Measurements that drift, and a label that stays the same for 20 rows at a time."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 6)).cumsum(axis=0)).add_prefix("x")
    return frame.assign(t=np.arange(rows), state=rng.integers(0, 2, rows // 20).repeat(20))


def noise(rows=300):
    rng = np.random.default_rng(1)
    return pd.DataFrame({"a": rng.normal(size=rows), "y": rng.integers(0, 2, rows)})


def answers(frame, **options):
    with pytest.raises(Ambiguous) as question:
        Data.from_arrays(frame, **options)
    return question.value.answers


def memory_score(data):
    """The test accuracy of a model that only remembers its training examples."""
    model = KNeighborsClassifier(1).fit(data.train.x, data.train.y)
    return model.score(data.test.x, data.test.y)


IDS = {
    "numbers": lambda who: who,
    "codes": lambda who: who.map("P{:03}".format),
    "record numbers": lambda who: who * 7_654_321 % 9_999_991,
    "names": lambda who: who.map(lambda n: f"Ana {chr(0x100 + 2 * n)}."),
}


@pytest.mark.parametrize("form", IDS)
@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("each", [5, np.arange(120) % 9 + 1], ids=["equal", "unequal"])
def test_a_column_of_repeated_subjects_is_a_question(form, shuffled, each):
    frame = visits(each=each).assign(who=lambda frame: IDS[form](frame.who))
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    assert answers(frame)[0] == {"groups": "who"}
    assert memory_score(Data.from_arrays(frame, ignore="who")) > 0.9
    assert memory_score(Data.from_arrays(frame, groups="who")) < 0.7


@pytest.mark.parametrize("patients", [6, 20])
def test_a_few_subjects_are_a_question_too(patients):
    frame = visits(patients, 10).rename(columns={"who": "patient_id"})
    assert {"groups": "patient_id"} in answers(frame)


def test_subjects_are_found_in_a_regression_and_in_a_table_of_signals():
    frame = visits(30).assign(ill=lambda frame: frame.ill + np.sin(np.arange(150)) / 3)
    assert answers(frame)[0] == {"groups": "who"}
    assert answers(visits(), kind="signal")[0] == {"groups": "who"}


def test_facts_about_a_subject_are_no_question_once_the_groups_are_given():
    frame = visits().assign(age=lambda frame: frame.who * 37 % 61 + 18)
    assert Data.from_arrays(frame, target="ill", groups="who").shape == (5,)
    assert Data.from_arrays(frame, target="ill", groups=frame.who).shape == (5,)


CLOCKS = {
    "a counter": lambda t: t,
    "seconds": lambda t: t / 4,
    "milliseconds": lambda t: 1_700_000_000_000 + 250 * t,
    "uneven steps": lambda t: (t + np.sin(t) / 2) ** 1.5,
    "days with several rows": lambda t: t // 4,
}


@pytest.mark.parametrize("form", CLOCKS)
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1), np.arange(1200) * 7 % 1200])
def test_a_number_along_which_the_labels_change_slowly_is_a_question(form, order):
    frame = recording().assign(t=lambda frame: CLOCKS[form](frame.t)).iloc[order]
    assert answers(frame)[0] == {"time": "t"}
    assert memory_score(Data.from_arrays(frame, ignore="t")) > 0.85
    assert memory_score(Data.from_arrays(frame, time="t")) < 0.7


@pytest.mark.parametrize("format", ["%Y%m%d", "%a, %d %b %Y", "%H:%M:%S"])
def test_dates_are_found_without_a_telling_name(format):
    times = pd.date_range("2020-01-01", periods=300, freq="86401s").strftime(format)
    times = times.astype(int) if format == "%Y%m%d" else times
    frame = noise().assign(k=times).sample(frac=1, random_state=0)
    assert answers(frame, target="y")[0] == {"time": "k"}
    assert frame.index[Data.from_arrays(frame, target="y", time="k").test.rows].min() == 240


def test_a_rising_column_is_an_input_if_neighbouring_rows_are_unrelated():
    assert Data.from_arrays(noise().assign(time=np.arange(300) / 4), target="y").shape == (2,)


CODES = {
    "one gap": lambda y: y.where(y.index != 7) + 3,
    "two codes for a class": lambda y: 10 * y + y.index % 2,
    "words with a slip": lambda y: y.where(y.index != 7, 1 - y).map({0: "well", 1: "ill"}),
    "filled in for one class": lambda y: y.where(y == 1) * np.cos(y.index),
}


@pytest.mark.parametrize("form", CODES)
def test_a_code_for_the_class_is_a_question(form):
    frame = noise().assign(code=lambda frame: CODES[form](frame.y))
    leave_out, *_, keep = answers(frame, target="y")
    assert Data.from_arrays(frame, target="y", **leave_out).shape == (1,)
    assert Data.from_arrays(frame, target="y", **keep).shape > (1,)
    assert answers(frame, target="y", groups=np.arange(300) // 3)[0] == {"ignore": "code"}


@pytest.mark.parametrize("convert", [lambda y: 100 * y, np.log, lambda y: (5 - y).round(3)])
def test_the_target_in_other_units_is_a_question(convert):
    frame = noise().assign(price=np.random.default_rng(2).lognormal(size=300))
    frame["other"] = convert(frame.price).where(frame.index != 7)
    assert answers(frame, target="price") == ({"ignore": "other"}, {"numbers": "other"})
    assert Data.from_arrays(frame[["other", "price"]]).shape == (1,)  # a lesson on regression


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_ordinary_tables_load_without_a_question(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert Data.from_arrays(frame).shape == (frame.shape[1] - 1,)
    assert Data.from_arrays(frame.assign(n=range(len(frame))), target="target").divided_by == ""


def test_a_measurement_may_separate_the_classes():
    assert Data.from_arrays(datasets.load_iris(as_frame=True).frame[:100]).shape == (4,)


@pytest.mark.parametrize("option", ["groups", "time"])
@pytest.mark.parametrize("as_table", [True, False])
def test_copies_of_a_row_are_kept_in_one_group_only(option, as_table):
    frame = pd.concat([visits(300, 1).drop(columns="who")] * 2, ignore_index=True)
    site = np.random.default_rng(0).integers(0, 40, 600)
    given = (frame,) if as_table else (frame.to_numpy()[:, :4], frame.ill)
    assert memory_score(Data.from_arrays(*given, **{option: site}, repeats="apart")) > 0.7
    data = Data.from_arrays(*given, **{option: site})
    everything = data.train + data.validation + data.test
    examples = pd.DataFrame({"example": map(bytes, everything.x), "group": everything.groups})
    assert examples.groupby("example").group.nunique().tolist() == [1] * 300


def test_rows_that_are_equal_by_chance_all_stay():
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 5, (400, 4)), rng.integers(0, 2, 400)
    assert sum(Data.from_arrays(x, y, groups=np.arange(400) // 4).info.sizes) == 400


def test_choosing_a_time_does_not_make_the_groups_an_input():
    frame = visits().assign(day=np.arange(600) % 5)
    chosen = Options(target="ill", groups="who").adding({"time": "day"})
    assert chosen.given == {"target": "ill", "ignore": ["who"], "time": "day"}
    assert chosen.adding({"groups": "who"}).given == {"target": "ill", "ignore": ["day"], "groups": "who"}  # fmt: skip
    assert answers(frame, target="ill", time="day") == ({"ignore": "who"}, {"numbers": "who"})
