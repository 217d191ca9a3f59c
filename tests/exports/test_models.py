"""From a user's file, through a real search, to a model that plain Keras loads."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_diabetes, load_wine

import denser
from denser import Data, Run

PLAIN_KERAS = """
import json, runpy, sys
sys.modules["denser"] = None  # importing it would fail
import keras, numpy as np, pandas as pd

def answers(name):
    if name == "text":
        x = {key: column.to_numpy() for key, column in pd.read_csv("text-raw.csv").items()}
    else:
        x = np.load(f"{name}-raw.npy")
    outputs = keras.saving.load_model(f"{name}.keras").predict(x, verbose=0)
    size = runpy.run_path(f"{name}.py")["build_model"]().count_params()
    return outputs.tolist(), size

print(json.dumps({name: answers(name) for name in sys.argv[1:]}))
"""


def raw_test_rows(frame, data, key):
    """The rows of the test split, found by a first column of distinct numbers."""
    return frame.set_index(frame[key].astype("float32")).loc[data.test.x[:, 0]].iloc[:, :-1]


def text(folder):
    frame = load_wine(as_frame=True).frame
    frame["alcohol"] += np.arange(len(frame)) * 1e-5
    frame.loc[::7, "ash"] = np.nan
    frame.insert(1, "cellar name", np.where(frame.target == 0, "Évora", "Porto"))
    frame.to_csv(folder / "wine.csv", index=False, sep=";", decimal=",")
    data = Data.load(folder / "wine.csv")
    raw_test_rows(frame, data, "alcohol").to_csv(folder / "text-raw.csv", index=False)
    return data


def figures(folder):
    frame = load_diabetes(as_frame=True, scaled=False).frame
    frame["age"] += np.arange(len(frame)) * 1e-4
    frame.loc[::9, "bp"] = np.nan
    frame.to_csv(folder / "diabetes.csv", index=False)
    data = Data.load(folder / "diabetes.csv")
    np.save(folder / "figures-raw.npy", raw_test_rows(frame, data, "age").to_numpy())
    return data


def images(folder):
    source = Data.load("fashion-mini").train[np.arange(0, 6000, 10)]
    for n, (image, label) in enumerate(zip(source.x, source.y, strict=True)):
        (folder / "clothes" / f"class {label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(folder / "clothes" / f"class {label}" / f"{n}.png")
    data = Data.load(folder / "clothes")
    np.save(folder / "images-raw.npy", data.test.x)
    return data


def signals(folder):
    """Synthetic: noisy sines of three frequencies."""
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    x = np.sin(np.outer(0.3 + 0.4 * y, np.arange(48)) + rng.uniform(0, 6, (300, 1)))
    np.savez(folder / "sines.npz", x=(x + rng.normal(0, 0.3, x.shape))[..., None], y=y)
    data = Data.load(folder / "sines.npz")
    np.save(folder / "signals-raw.npy", data.test.x)
    return data


def test_each_kind_of_file_gives_a_model_that_beats_the_baseline_in_plain_keras(tmp_path, pool):
    found = {}
    for make, grammar in (
        (text, "table"),
        (figures, "table"),
        (images, "grid"),
        (signals, "small-signal"),
    ):
        name, data = make.__name__, make(tmp_path)
        run = Run(
            tmp_path / f"run-{name}", data=data, workers=pool, population=2, epochs=4, folds=1
        )
        run.step()
        assert run.grammar.name == grammar
        ensemble = run.retrain_many(
            seeds=2 if make is images else 1, epochs=8 if len(data.shape) > 1 else 40
        )
        denser.export(ensemble, tmp_path / f"{name}.keras")
        denser.export(run, tmp_path / f"{name}.py")
        found[name] = data, ensemble
        if make is images:
            shifted = run.retrain(
                epochs=8, recipe="learning:adam lr:0.003 shift:1", wait=False
            ).wait()
            assert shifted.test() != shifted.test(copies=3) and shifted.test(3).accuracy > 0.4

    program = [sys.executable, "-c", PLAIN_KERAS, *found]
    answers = json.loads(subprocess.check_output(program, cwd=tmp_path))
    for name, (data, ensemble) in found.items():
        outputs, size, truth = np.array(answers[name][0]), answers[name][1], data.test.y
        if data.classes:
            score = (outputs.argmax(axis=1) == truth).mean()
            assert score > np.bincount(truth).max() / len(truth) + 0.2, name
        else:
            score = np.sqrt(np.mean((outputs[:, 0] - truth) ** 2))
            assert score < np.sqrt(np.mean((data.train.y.mean() - truth) ** 2))
        assert score == pytest.approx(ensemble.test().score, rel=1e-4), name
        scalers = 2 * data.shape[-1] + 1 + 3 * (not data.classes)
        assert size == ensemble.members[0].network.total_parameters + scalers
