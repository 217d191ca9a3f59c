"""`predict` reads a row as training did, answers every row, and saves what can be read again."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from in_process import SMALL, in_keras, in_onnx, trained_on

from denser import Data, DenserError, export
from denser.data.new_examples import read_new
from denser.exports.predictions import write_predictions

RNG = np.random.default_rng(0)
HOUSES = pd.DataFrame(
    {
        "town": RNG.choice(["Paris", "Évora", "-"], 120),
        "facing": RNG.choice(["None", "Brick", "Stone", "NA"], 120),
        "area": RNG.integers(1000, 9000, 120),
        "damp": RNG.integers(0, 100, 120),
        "pool": 0,
        "price": RNG.uniform(0, 40, 120).round(2),
    }
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(frame, name="houses.csv", **style):
    frame.to_csv(name, index=False, **style)
    return name


def inputs(source, data):
    return read_new(source, data.info).x


def test_pandas_and_the_file_agree_on_a_category_called_none():
    data = Data.load(saved(HOUSES))
    assert "None" in data.columns[1].categories
    assert (inputs("houses.csv", data)[data.train.rows] == data.train.x).all()
    assert (inputs(pd.read_csv("houses.csv"), data) == inputs("houses.csv", data)).all()


def test_a_category_that_pandas_has_lost_is_refused():
    data = Data.load(saved(HOUSES), categories="facing")
    with pytest.raises(DenserError, match="keep_default_na=False"):
        inputs(pd.read_csv("houses.csv"), data)
    frame = pd.read_csv("houses.csv", keep_default_na=False)
    assert (inputs(frame, data) == inputs("houses.csv", data)).all()


@pytest.mark.parametrize("in_training", ["signs.csv", "sheet.xlsx", "fractions.csv", "plain.csv"])
def test_percentages_keep_the_scale_of_the_training_file(in_training):
    fractions = HOUSES.assign(damp=HOUSES.damp / 100)
    saved(HOUSES.assign(damp=HOUSES.damp.map("{}%".format)), "signs.csv")
    saved(fractions, "fractions.csv"), saved(HOUSES, "plain.csv")
    with pd.ExcelWriter("sheet.xlsx") as book:
        fractions.to_excel(book, index=False)
        for cell in book.sheets["Sheet1"]["D"]:
            cell.number_format = "0%"
    data = Data.load(in_training)
    others = [pd.read_excel("sheet.xlsx"), "plain.csv"] if data.columns[3].percent else []
    for source in ("signs.csv", "sheet.xlsx", *others):
        assert np.allclose(inputs(source, data)[data.train.rows], data.train.x)


def test_one_percentage_that_could_be_on_either_scale_is_refused():
    data = Data.load(saved(HOUSES.assign(damp=HOUSES.damp.map("{}%".format))))
    with pytest.raises(DenserError, match=r"could mean 0\.9% or 90%"):
        inputs(HOUSES[:1].assign(damp=0.9), data)


@pytest.mark.parametrize("separator", ["\t", ";", ","])
def test_thousands_keep_the_decimal_mark_of_the_training_file(separator):
    german = HOUSES.assign(area=HOUSES.area.map(lambda n: f"{n:,}".replace(",", ".")))
    data = Data.load(saved(german, sep=";", decimal=","))
    new = saved(german.drop(columns="price"), "new.csv", sep=separator)
    assert (inputs(new, data) == inputs(HOUSES, data)).all()
    HOUSES.assign(area=2.125).to_excel("new.xlsx")
    assert 2.125 in inputs("new.xlsx", data)[0]


def test_values_far_outside_the_training_range_get_a_remark():
    data = Data.load(saved(HOUSES))
    assert not read_new(HOUSES.assign(area=HOUSES.area + 500), data.info).notes
    [note] = read_new(HOUSES.assign(area=HOUSES.area * 1000), data.info).notes
    assert note.startswith("“area” has 120 values far outside the training range")
    x = RNG.normal(size=(30, 50, 2))
    [note] = read_new(1000 * x, Data.from_arrays(x, np.arange(30) % 2).info).notes
    assert "far outside the training range" in note


def test_every_row_that_can_be_an_example_is_answered():
    data = Data.load(saved(HOUSES[["town", "area", "damp", "price"]]))
    rows = ["name,town,area,damp", "Ana,Paris,2000,5", "Bo,Évora,3000,9", ",Paris,,", "Eva,,,"]
    Path("new.csv").write_text("\n".join([*rows, "Sum,Paris,4000,7", "Source: ours"]), "utf-8")
    found = read_new("new.csv", data.info)
    assert found.about["name"].tolist() == ["Ana", "Bo", "", "Eva", "Sum"]
    assert "Row 7 gets no prediction" in found.notes[0]


def test_units_and_a_true_total_get_a_remark_in_place_of_an_answer():
    data = Data.load(saved(HOUSES[["town", "area", "damp", "price"]]))
    rows = ["town,area,damp", ",m2,-", "Paris,2000,5", "Évora,3000,9", "Sum,5000,14"]
    Path("new.csv").write_text("\n".join(rows), "utf-8")
    found = read_new("new.csv", data.info)
    assert found.about["town"].tolist() == ["Paris", "Évora"]
    assert [note[:24] for note in found.notes] == [
        "Row 2 gets no prediction",
        "Row 5 gets no prediction",
    ]


@pytest.mark.parametrize("first", ["", "layer:conv1d num-filters:2 filter-shape:2 "])
def test_an_input_that_was_constant_has_no_effect_in_any_runtime(first):
    frame = HOUSES[["area", "damp", "pool", "price"]].assign(pool=3)
    _, trained = trained_on(Data.from_arrays(frame), first + SMALL)
    answers, changed = trained.predict(frame), frame.assign(pool=50)
    assert answers.nunique() > 50 and (trained.predict(changed) == answers).all()
    for file, runtime in (("model.keras", in_keras), ("model.onnx", in_onnx)):
        x = changed.to_numpy(np.float32)[:, :3]
        assert np.allclose(runtime(str(export(trained, file)), x)[1][:, 0], answers, atol=1e-2)


def test_a_code_for_missing_values_holds_for_new_rows_and_in_an_export():
    frame = HOUSES[["area", "damp", "price"]]
    coded = frame.assign(damp=frame.damp.mask(frame.index % 3 == 0, -200))
    _, trained = trained_on(Data.from_arrays(coded, missing=-200))
    answers = trained.predict(coded.replace(-200, np.nan))
    assert (trained.predict(saved(coded)) == answers).all()
    exported = in_keras(str(export(trained, "model.keras")), coded.to_numpy(np.float32)[:, :2])[1]
    assert np.allclose(exported[:, 0], answers, atol=1e-3)


def test_columns_may_have_any_names_in_an_export():
    import keras

    frame = HOUSES[["town", "area", "damp", "price"]]
    frame = frame.set_axis(["cast", "a/b", "a|b", "price"], axis=1)
    _, trained = trained_on(Data.from_arrays(frame))
    keras.backend.clear_session()  # Its first step of each kind then has a name without a number.
    model = keras.saving.load_model(export(trained, "model.keras"))
    columns = {name: frame[name].to_numpy(float) for name in ("a|b", "a/b")}
    columns["cast"] = frame["cast"].to_numpy(object)
    assert np.allclose(model.predict(columns, verbose=0)[:, 0], trained.predict(frame), atol=1e-3)


@pytest.mark.parametrize(
    "style",
    [{}, {"sep": ";", "decimal": ",", "encoding": "cp1252"}, {"sep": "\t"}, {"header": False}],
)
def test_saved_predictions_keep_the_cells_and_can_be_read_again(style):
    frame = HOUSES.drop(columns="facing").assign(area=HOUSES.area / 8).astype({"damp": object})
    frame.loc[5, "damp"], frame.loc[6:30, "town"] = "-", "=Faro"
    _, trained = trained_on(Data.load(saved(frame, **style), target="column 5" if "header" in style else None))  # fmt: skip
    found = trained.predictions("houses.csv")
    write_predictions(found, Path("answers.csv"), probabilities=False)
    with Path("answers.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file, delimiter=style.get("sep", ","))
    assert [row[:-1] for row in rows] == found.about.replace("=Faro", "'=Faro").to_numpy().tolist()
    assert style.get("decimal", ".") in rows[0][-1]
    assert (trained.predict("answers.csv") == found.answers).all()


def test_a_refit_in_time_learns_what_first_appears_in_the_validation_period():
    day = np.arange(500)
    is_late = day >= 300
    shop = np.where(is_late, RNG.choice(["new", "newer"], 500), RNG.choice(["old", "older"], 500))
    sensor = np.where(is_late, RNG.choice([-1, 1], 500) + RNG.normal(size=500) / 9, np.nan)
    frame = pd.DataFrame({"day": day, "shop": shop, "sensor": sensor, "noise": RNG.random(500)})
    frame["sold"] = np.isin(shop, ["old", "new"]) & ~(sensor < 0)
    run, _ = trained_on(Data.from_arrays(frame, time="day"))
    assert run.retrain(SMALL, epochs=10, refit=True, progress=False).test().accuracy == 1
