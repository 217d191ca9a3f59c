"""Excel and Parquet files, sparse matrices, the axes of signals, and what would fill the memory."""

import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from denser import Data, DenserError
from denser.data import raw, table

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "length": RNG.normal(5, 2, 60).round(3),
        "count": RNG.integers(0, 9, 60),
        "town": RNG.choice(["Évora", "Faro"], 60),
        "wild": RNG.random(60) < 0.5,
        "kind": ["cat", "dog", "owl"] * 20,
    }
)
FRAME.loc[3, "length"] = np.nan
MEANT = Data.from_arrays(FRAME).info.fingerprint


def test_excel_and_parquet_give_the_frames_data(tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FRAME.to_excel(book, sheet_name="Animals", startrow=2, startcol=1, index=False)
        book.sheets["Animals"]["B1"] = "Animals that we saw"
        book.sheets["Animals"]["B64"], book.sheets["Animals"]["C64"] = "Total", 241
        book.book.create_sheet("Empty")
        book.book.create_sheet("Read me", 0)["A1"] = "Counted in May"
    for name in ("t.xlsx", "t.parquet"):
        assert Data.load(tmp_path / name).info.fingerprint == MEANT


def test_a_sheets_percentages_are_read_as_they_are_shown(tmp_path):
    table = FRAME.assign(count=RNG.integers(1, 100, 60))
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table.assign(count=table["count"] / 100).to_excel(book, index=False)
        for cell in book.sheets["Sheet1"]["B"][1:-5]:  # The last few were never formatted.
            cell.number_format = "0%"
        for cell in book.sheets["Sheet1"]["A"]:
            cell.number_format = '0.0"%"'
    meant = Data.from_arrays(table).train.x
    assert np.allclose(Data.load(tmp_path / "t.xlsx").train.x, meant)


def test_several_sheets_are_a_question(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FRAME[:30].to_excel(book, sheet_name="2023")
        FRAME.to_excel(book, sheet_name="2024")
    with pytest.raises(DenserError, match="sheet='2023' or sheet='2024'"):
        Data.load(tmp_path / "t.xlsx")
    assert Data.load(tmp_path / "t.xlsx", sheet=2024).info.fingerprint == MEANT


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    FRAME.to_csv(tmp_path / name)
    with pytest.raises(DenserError, match=f"{name}: It is not .* or it is damaged"):
        Data.load(tmp_path / name)


def test_a_sparse_matrix_is_refused_by_name(tmp_path):
    matrix = sparse.csr_matrix(np.eye(30))
    sparse.save_npz(tmp_path / "m.npz", matrix)
    with pytest.raises(DenserError, match=r"x is a sparse matrix.*x\.toarray"):
        Data.from_arrays(matrix, np.arange(30) % 2)
    with pytest.raises(DenserError, match="holds a sparse matrix"):
        Data.load(tmp_path / "m.npz")


@pytest.mark.parametrize(
    ("shape", "options", "read", "note"),
    [
        ((6, 100), {}, (100, 6), "a signal of 100 steps with 6 channels"),
        ((6, 100), {"channels": "last"}, (6, 100), "a signal of 6 steps with 100 channels"),
        ((12, 25), {}, (12, 25, 1), "an image of 12×25 with 1 channel"),
        ((12, 25), {"kind": "signal"}, (12, 25), "a signal of 12 steps with 25 channels"),
        ((12, 25), {"channels": "first"}, (25, 12), "a signal of 25 steps with 12 channels"),
        ((5, 8, 9), {"channels": "first"}, (8, 9, 5), "an image of 8×9 with 5 channels"),
    ],
)
def test_how_the_axes_are_read_is_shown_and_can_be_set(shape, options, read, note):
    data = Data.from_arrays(RNG.random((30, *shape)), np.arange(30) % 2, **options)
    assert data.shape == read and note in data.notes[0]


def test_categories_take_little_more_memory_than_their_inputs(tmp_path, monkeypatch):
    words = np.array([f"v{n}" for n in range(50)])[RNG.integers(0, 50, (10_000, 10))]
    frame = pd.DataFrame(words).add_prefix("c").assign(y=np.arange(10_000) % 2)
    frame.to_csv(tmp_path / "t.csv", index=False)
    tracemalloc.start()
    try:
        info = Data.load(tmp_path / "t.csv").info
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert info.shape == (510,) and peak < 1.4 * (10_000 * 510 * 4)
    monkeypatch.setattr(table, "MOST_CATEGORY_BYTES", 1e6)
    with pytest.raises(DenserError, match="510 inputs for each of 10,000 rows"):
        Data.load(tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["t.npz", "t.xlsx"])
def test_a_small_file_that_unpacks_hugely_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(raw, "SMALL_ENOUGH", 1e6)
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", bytes(5_000_000))
    with pytest.raises(DenserError, match="unpacks to 5 MB, past the limit of 100 times its size"):
        Data.load(tmp_path / name)
