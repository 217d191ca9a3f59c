"""`predict` and the exported files give the answers of the test, on the user's raw data."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from in_process import SMALL, in_keras, in_litert, in_onnx, trained_on
from PIL import Image
from samples import stripes

from denser import Data, DenserError, Ensemble, export
from denser.layers.dense import ACTIVATIONS
from scripts.reference import DOCS

PROGRAM = re.findall(
    r"(?s)```python\n(import json.*?)```", (DOCS / "models.md").read_text("utf-8")
)[0]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_the_docs_say(file):
    names = {}
    exec(PROGRAM.replace("wine.csv", file).replace("(inputs)", "(inputs, verbose=0)"), names)
    return names["predictions"], names["model"].predict(names["inputs"], verbose=0)


CELLS = {
    "number": ["1.5", "-2", "30.25", "4e-2", "7", "", "NA", "?"],
    "word": ["red", "Red", "RED", "dark blue", "Évora", "None", "", "NA", "=1+1"],
    "flag": ["True", "False", "TRUE", "false", ""],
    "code": ["1", "2", "10", ""],
}


@settings(
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=8,
    suppress_health_check=list(HealthCheck),
)
@given(
    kinds=st.lists(st.sampled_from(list(CELLS)), max_size=4),
    comma=st.sampled_from([",", ", ", " , "]),
    labels=st.sampled_from([("yes", "no", "maybe"), ("0", "5")]),
    seed=st.integers(0, 1000),
)
def test_an_export_answers_as_predict_does_and_that_as_the_test_did(kinds, comma, labels, seed):
    rng = np.random.default_rng(seed)
    table = {"size in cm": rng.random(90).round(5).astype(str)}
    table |= {f"{kind} {n}": rng.choice(CELLS[kind], 90) for n, kind in enumerate(kinds)}
    table["label"] = np.resize(labels, 90)
    lines = [comma.join(row) for row in (table, *zip(*table.values(), strict=True))]
    Path("table.csv").write_text("\n".join(lines), "utf-8")
    data = Data.load("table.csv", categories=[name for name in table if "code" in name])
    _, trained = trained_on(data)

    answers, chances = (
        trained.predict("table.csv"),
        trained.predict("table.csv", probabilities=True),
    )
    right = answers.astype(str).to_numpy() == table["label"]
    assert right[data.test.rows].mean() == trained.test().accuracy
    assert np.allclose(
        trained.predict(data.test.x, probabilities=True), chances.iloc[data.test.rows]
    )
    frame = pd.read_csv("table.csv", skipinitialspace=True, keep_default_na=False, na_values=[""])
    assert np.allclose(trained.predict(frame.iloc[:, ::-1], probabilities=True), chances)

    export(trained, "model.keras")
    their_answers, their_chances = as_the_docs_say("table.csv")
    assert np.allclose(their_chances, chances, atol=1e-5) and (their_answers == answers).all()


def mixed_table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"dose": rng.random(120), "smokes": rng.random(120) < 0.5})
    frame["town"] = rng.choice(["Porto", "Faro", None], 120)
    return frame.assign(ill=frame.smokes ^ (frame.town == "Faro"))


def test_new_rows_are_told_their_faults(capsys):
    run, trained = trained_on(Data.from_arrays(mixed_table()))
    Path("one.csv").write_text("A title\n\nTown;smokes;dose\nLisboa;TRUE;0,5\n", "utf-8")
    assert trained.predict("one.csv").tolist() in ([True], [False])
    assert "such as Lisboa" in capsys.readouterr().err
    row = mixed_table().iloc[0]
    forms = mixed_table()[:1], row[::-1], dict(row), [dict(row) | {"smokes": float(row.smokes)}]
    assert len({trained.predict(one, probabilities=True).iloc[0, 0] for one in forms}) == 1
    both = Ensemble([trained, run.retrain(SMALL, epochs=1, seed=1, progress=False)])
    each = [one.predict("one.csv", probabilities=True) for one in both.members]
    assert np.allclose(both.predict("one.csv", probabilities=True), sum(each) / 2)
    for text, message in [
        ("town,dose\nFaro,1", "needs the column “smokes”"),
        ("town,dose,smokes\nFaro,much,True", "“dose” in row 2 is much"),
        ("town,dose,smokes\nFaro,1,True,3", "Row 2 has 4 cells"),
        ("town,dose,smokes\n", "no rows"),
        ("", "empty"),
    ]:
        Path("bad.csv").write_text(text, "utf-8")
        with pytest.raises(DenserError, match=message):
            trained.predict("bad.csv")


def test_a_file_without_a_header_needs_none_later():
    x = np.random.default_rng(0).random((60, 2)).round(3)
    np.savetxt("old.csv", np.column_stack([x, x.sum(axis=1)]), delimiter=",")
    np.savetxt("new.csv", x, delimiter=",")
    _, trained = trained_on(Data.load("old.csv"))
    assert np.allclose(trained.predict("new.csv"), trained.predict(x))
    assert np.allclose(trained.predict("old.csv"), trained.predict(x))


def test_images_are_read_as_in_training():
    for n, (image, label) in enumerate(zip(*stripes(60), strict=True)):
        Path("images", "abc"[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).convert("RGB").resize((16, 16)).save(
            f"images/{'abc'[label]}/{n:02}.png"
        )
    data = Data.load("images", size=8)
    _, trained = trained_on(data)
    chances = trained.predict("images", probabilities=True)
    assert np.allclose(
        chances.iloc[data.test.rows], trained.predict(data.test.x, probabilities=True)
    )
    assert np.allclose(
        trained.predict("images/b/01.png", probabilities=True), chances.loc[["b/01.png"]]
    )


RUNTIMES = {"model.keras": in_keras, "model.onnx": in_onnx, "model.tflite": in_litert}


def test_signals_keep_their_axes_in_every_runtime():
    x = np.random.default_rng(0).normal(size=(60, 3, 40)).astype(np.float32)
    conv = "layer:conv1d num-filters:4 filter-shape:3 dilation:2 padding:causal batch-normalisation:True"
    _, trained = trained_on(Data.from_arrays(x, np.resize(["up", "down"], 60)), f"{conv} {SMALL}")
    expected = trained.predict(x, probabilities=True)
    assert trained.predict(x[0]).tolist() == trained.predict(x).tolist()[:1]
    for file, runtime in RUNTIMES.items():
        about, answers = runtime(str(export(trained, file)), x)
        assert about["classes"] == ["down", "up"] and np.allclose(answers, expected, atol=1e-4)


@pytest.mark.parametrize("file", ["model.onnx", "model.tflite"])
def test_a_category_is_its_place_in_the_portable_files(file):
    frame = mixed_table().assign(ill=lambda table: table.dose * 100 + table.smokes)
    frame.loc[::9, "dose"] = np.nan
    layers = (f"layer:fc num-units:6 act:{act}" for act in ACTIVATIONS[:-1])
    _, trained = trained_on(Data.from_arrays(frame), " ".join([*layers, SMALL]))
    towns = frame.town.map({"Faro": 0, "Porto": 1}).fillna(-1)
    x = np.column_stack([frame.dose, frame.smokes, towns]).astype(np.float32)
    about, answers = RUNTIMES[file](str(export(trained, file)), x)
    assert about["columns"][2] == {"name": "town", "categories": ["Faro", "Porto"]}
    assert np.allclose(answers[:, 0], trained.predict(frame), atol=1e-2)
