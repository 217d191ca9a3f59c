"""A test example is named as its owner finds it in her file, folder or array."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from denser import Data

RNG = np.random.default_rng(0)


def origins(data):
    return [data.origin_of(example) for example in range(len(data.test))]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_row_has_the_number_that_a_spreadsheet_shows(tmp_path, suffix):
    header = ["size", "note", "kind"]
    body = [[RNG.random(), "", "ab"[RNG.integers(2)]] for _ in range(60)]
    body[0][1] = "a note of\ntwo lines"
    blank = [None] * 3
    sheet = [["A title", None, None], blank, header, *body[:9], blank, header, *body[9:], body[3]]
    frame, path = pd.DataFrame(sheet), tmp_path / f"table{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, header=False, index=False)
    data = Data.load(path, ignore="note")
    sizes = [sheet[int(origin.removeprefix("row ")) - 1][0] for origin in origins(data)]
    assert sizes == pytest.approx(data.test.x[:, 0])


def test_an_image_is_named_by_its_file(tmp_path):
    for number in range(20):
        (folder := tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        Image.new("L", (8, 8), number).save(folder / f"{number}.png")
    data = Data.load(tmp_path)
    numbers = data.test.x[:, 0, 0, 0]
    assert origins(data) == [f"{'ab'[number % 2]}/{number}.png" for number in numbers]


def test_an_index_counts_within_the_array_that_was_given():
    x, y = RNG.random((50, 3)), np.arange(50) % 2
    data = Data.from_arrays(x, y)
    assert origins(data) == [f"index {row}" for row in data.test.rows]
    own = Data.from_arrays(x[:46], y[:46], test=(x[46:], y[46:]))
    assert origins(own) == ["index 0", "index 1", "index 2", "index 3"]


def test_a_named_set_has_only_positions():
    assert Data.load("mnist1d").origin_of(3) == "test example 3"
