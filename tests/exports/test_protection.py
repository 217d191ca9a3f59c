"""An export never replaces what a run depends on."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import GRAMMAR, small_run, stripes

import denser
from denser import Data, DenserError, Run
from denser.exports import free_file, run_name


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refused(subject, path):
    before = Path(path).read_bytes() if Path(path).exists() else None
    with pytest.raises(DenserError, match="was not written"):
        denser.export(subject, path)
    return before == (Path(path).read_bytes() if Path(path).exists() else None)


def table(name, seed=0):
    rows = np.random.default_rng(seed).random((60, 2))
    Path(name).write_text("a,b,kind\n" + "".join(f"{a},{b},{'xy'[int(a > b)]}\n" for a, b in rows))
    return name


def test_a_runs_table_is_safe_under_any_spelling(workers):
    run = Run("wine", data=table("wine.csv"), workers=workers, population=2)
    run.step()
    run.retrain(epochs=1, data=Data.load(table("beer.csv", 1)))
    Path("soft.csv").symlink_to("wine.csv"), Path("hard.csv").hardlink_to("wine.csv")
    Path("here").symlink_to(".")
    for path in ("wine.csv", "wine/../wine.csv", "here/wine.csv", "soft.csv", "hard.csv"):
        assert refused(run, path) and refused(denser.compare("wine"), path)
    assert refused(run, "beer.csv")
    Path("moved").mkdir()
    assert refused(run, shutil.move("wine.csv", "moved"))


def test_a_folder_of_images_is_safe_also_where_it_links_elsewhere(workers):
    for number, (image, label) in enumerate(zip(*stripes(30), strict=True)):
        (folder := Path("images", f"class{label}")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    Path("images/class0/0.png").rename("outside.png")
    Path("images/class0/0.png").symlink_to(Path("outside.png").resolve())
    run = Run("run", GRAMMAR, "images", workers=workers, population=2)
    run.step()
    for path in ("images/class1/1.png", "images/class1/new.png", "outside.png"):
        assert refused(run, path)


def test_models_and_the_opened_zip_are_safe_and_an_earlier_export_is_replaced(run):
    run.step()
    trained = run.retrain(epochs=1)
    assert refused(trained, run.path / "models/retraining-1.keras")
    assert refused(run, run.path / "models/retraining-2.keras")
    for path in ("ana.zip", run.path / "table.csv"):
        Path(path).write_text("id,generation,earlier")
        assert denser.export(run, path, models=True).read_bytes() != b"id,generation,earlier"
    assert refused(Run.open("ana.zip"), "ana.zip")


def test_a_name_keeps_its_ending_and_a_taken_one_gets_a_number(workers):
    run = small_run("lr0.01", workers)
    run.step()
    names = [denser.export(run, free_file(run_name(run), ".zip")).name for _ in range(2)]
    assert names == ["lr0.01.zip", "lr0.01-2.zip"]
    assert "<h1>lr0.01</h1>" in denser.export(Run.open(names[0]), "page.html").read_text("utf-8")
