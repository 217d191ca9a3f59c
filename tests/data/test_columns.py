"""Each column's role: what is guessed, what is asked, and what the options settle."""

import numpy as np
import pandas as pd
import pytest

from denser import Data, DenserError
from denser.data import Ambiguous

RNG = np.random.default_rng(0)
NOISE = pd.DataFrame(RNG.normal(size=(200, 2)).round(4), columns=["a", "b"])
SORTED = NOISE.assign(y=np.repeat(["ill", "well"], 100))
PLAIN = Data.from_arrays(SORTED).info.fingerprint
IDS = {
    "in order": np.arange(1001, 1201),
    "with a gap": np.r_[1001:1101, 5001:5101],
    "shuffled": np.r_[RNG.permutation(100), 100 + RNG.permutation(100)] + 1001,
    "sparse": np.sort(RNG.choice(10**6, 200, replace=False)),
}


def beside(frame, **columns):
    return pd.concat([pd.DataFrame(columns), frame], axis=1)


def roles(data):
    return {role.name: role.role for role in data.roles}


@pytest.fixture
def load(tmp_path):
    def load(table, **options):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "t.csv").write_text(text, "utf-8")
        return Data.load(tmp_path / "t.csv", **options)

    return load


@pytest.mark.parametrize("name", ["patient_id", "PatientID", "ID no"])
@pytest.mark.parametrize("ids", IDS)
def test_an_identifier_is_no_input(load, name, ids):
    data = load(beside(SORTED, **{name: IDS[ids]}))
    assert data.info.fingerprint == PLAIN
    assert f"“{name}” is left out: it is an identifier." in data.notes
    assert roles(data) == {name: "ignored", "a": "number", "b": "number", "y": "target"}


@pytest.mark.parametrize("ids", [np.arange(200) // 5, [f"P{n // 5}" for n in range(200)]])
def test_an_identifier_that_has_several_rows_is_no_input(load, ids):
    data = load(beside(SORTED, patient_id=ids))
    assert data.divided_by == "patient_id" and data.shape == load(SORTED).shape
    assert load(beside(SORTED, patient_id=ids), ignore="patient_id").info.fingerprint == PLAIN


@pytest.mark.parametrize("ids", IDS)
def test_what_may_be_an_identifier_or_a_year_is_a_question(load, ids):
    table = beside(SORTED, patient=IDS[ids])
    with pytest.raises(Ambiguous, match="ignore='patient' or numbers='patient'") as doubt:
        load(table)
    ignored, kept = (load(table, **answer) for answer in doubt.value.answers)
    assert (ignored.info.fingerprint, kept.shape) == (PLAIN, (3,))


def test_measurements_are_not_taken_for_identifiers(load):
    table = beside(
        SORTED,
        price=RNG.choice(900_000, 200, replace=False),
        year=RNG.integers(1900, 2020, 200),
        depth=RNG.permutation(200) / 8,
        uv_index=RNG.integers(0, 30, 200),
        acid=RNG.integers(0, 99, 200),
    )
    assert load(table).shape == (7,)
    assert load(table.sort_values("price")).shape == (7,)


def test_the_options_give_each_column_its_role(load):
    table = beside(SORTED, id=IDS["in order"], ward=np.arange(200) % 3).assign(remark="x")
    data = load(table, ignore="a, remark", numbers=["ID"], categories="ward")
    assert list(roles(data).values()) == ["number", "category", "ignored", "number", "target", "ignored"]  # fmt: skip
    assert data.columns[1].categories == ("0", "1", "2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "aa"}, "no column “aa”. Did you mean a"),
        ({"ignore": "a", "numbers": "a"}, "“a” is in both numbers and ignore"),
        ({"ignore": "y", "target": "y"}, "cannot be ignored"),
        ({"numbers": "y"}, "“y” has no numbers"),
        ({"ignroe": "a"}, "Did you mean ignore"),
        ({"sheet": "a"}, "sheet is not an option for a CSV file"),
    ],
)
def test_a_faulty_option_is_named(load, options, message):
    with pytest.raises(DenserError, match=message):
        load(SORTED, **options)


@pytest.mark.parametrize("options", [{}, {"target": "y"}])
def test_the_target_is_never_an_input(options):
    assert Data.from_arrays(SORTED, SORTED.y, **options).info.fingerprint == PLAIN


def test_a_copy_of_the_target_is_refused():
    numbered = SORTED.assign(y=np.repeat([0, 1], 100))
    for x, y, message in (
        (numbered, numbered.y.to_numpy(), "“y” alone is enough to predict"),
        (numbered, numbered.y > 0, "y was made from the column “y”"),
        (pd.get_dummies(SORTED), pd.get_dummies(SORTED[["y"]]), "“y_ill” is in both x and y"),
        (numbered.to_numpy(), numbered.y, r"x\[:, 2\] is a copy of y"),
    ):
        with pytest.raises(DenserError, match=message):
            Data.from_arrays(x, y)


@pytest.mark.parametrize("labels", [("AA", "Aa", "aa"), ("001", "01", "1"), ("EU", "NA", "SA")])
def test_doubtful_labels_are_refused_or_taken_as_written(load, labels):
    table = NOISE.assign(y=np.resize(labels, 200))
    with pytest.raises(Ambiguous, match=r"“y” in row [34] .* categories='y'"):
        load(table)
    assert load(table, categories="y").classes == labels


def test_labels_that_only_look_missing_are_classes(load):
    assert load(NOISE.assign(y=["+", "-"] * 100)).classes == ("+", "-")
    assert load(NOISE.assign(y=["None", "Mild"] * 100)).classes == ("Mild", "None")


def test_one_class_is_refused_however_it_is_spelled():
    with pytest.raises(DenserError, match="at least two classes"):
        Data.from_arrays(NOISE, ["yes", "YES"] * 100)


def test_ages_as_the_target_are_a_question(load):
    table = pd.DataFrame({"a": RNG.normal(size=910), "age": np.arange(910) % 91})
    with pytest.raises(Ambiguous, match="91 classes, or a quantity"):
        load(table)
    assert load(table, task="regression").outputs == 1


def test_unknown_among_ages_is_a_missing_age(load):
    ages = pd.Series(RNG.integers(18, 70, 200), dtype=object)

    def table(word):
        return beside(SORTED, age=ages.where(np.arange(200) % 7 > 0, word))

    meant = load(table("")).info.fingerprint
    assert load(table("unknown")).info.fingerprint == meant
    assert Data.from_arrays(table("unknown")).info.fingerprint == meant
    with pytest.raises(Ambiguous, match="“age” in row 2 is refused"):
        load(table("refused"))
    assert load(table("refused"), numbers="age").info.fingerprint == meant


def test_true_in_any_case_is_one_category(load):
    data = load(beside(SORTED, smokes=["True", "False", "TRUE", "False", "True"] * 40))
    assert data.columns[0].categories == ("False", "True")
    assert not data.train.x[:, 0].any()  # none is "another value"


def test_stray_quotes_are_refused_and_proper_ones_read(load):
    table = beside(SORTED, size=["big", "small"] * 100)
    lines = table.to_csv(index=False, sep="\t").splitlines()
    lines[11], lines[150] = '"' + lines[11], lines[150].replace("small", '5"')
    with pytest.raises(DenserError, match=r"A quote in row 12 .* up to row 151"):
        load("\n".join(lines))
    table.loc[[4, 9], "size"] = ['5" long', "one, two,\nthree, four, five"]
    assert sum(load(table).info.sizes) == 200


SPECTRA = pd.DataFrame(RNG.random((60, 3)).round(3)).assign(label=["oak", "elm"] * 30)


def test_a_header_of_numbers_is_a_header(load):
    data = load(SPECTRA.set_axis([400, 410, 420, "label"], axis=1))
    assert ([c.name for c in data.columns], sum(data.info.sizes)) == (["400", "410", "420"], 60)


def test_a_first_row_in_doubt_is_a_question(load):
    table = SPECTRA.iloc[:, :3].set_axis([2019, 2020, 2021], axis=1)
    with pytest.raises(Ambiguous, match="Does it name the columns"):
        load(table)
    assert [sum(load(table, header=is_one).info.sizes) for is_one in (True, False)] == [60, 61]


def test_a_table_of_words_may_have_no_header(load):
    table = pd.DataFrame(RNG.choice(["low", "high"], (90, 3)), columns=["a", "b", "y"])
    assert load(table.to_csv(index=False, header=False)).info.fingerprint == load(table).info.fingerprint  # fmt: skip


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (1e9 + NOISE.a, "“a” varies by only 0.9.* Subtract 99999999"),
        (1e40 * NOISE.a, "other units"),
    ],
)
def test_numbers_that_float32_would_lose_are_refused(values, message):
    with pytest.raises(DenserError, match=message):
        Data.from_arrays(SORTED.assign(a=values))
    with pytest.raises(DenserError, match=message):
        Data.from_arrays(NOISE.assign(a=values), target="a")
    with pytest.raises(DenserError, match=message.removeprefix("“a”")):
        Data.from_arrays(values.to_numpy()[:, None], SORTED.y)
