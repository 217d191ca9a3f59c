"""Equal examples stay in one split, and every class is in every split."""

import numpy as np
import pandas as pd
import pytest

from denser import Data, DenserError

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(100, 4)), np.arange(100) % 2


def shared(*splits):
    """How many examples are in more than one of them."""
    sets = [set(map(bytes, split.x)) for split in splits]
    return sum(map(len, sets)) - len(set.union(*sets))


def splits(data):
    return data.train, data.validation, data.test


@pytest.mark.parametrize("y", [Y, X.sum(axis=1)], ids=["classes", "regression"])
def test_equal_examples_stay_in_one_split(y):
    data = Data.from_arrays(np.tile(X, (3, 1)), np.tile(y, 3))
    assert (shared(*splits(data)), data.info.sizes) == (0, (180, 60, 60))
    assert shared(*data.train.divide(18, seed=0)) == 0  # as early stopping does
    assert shared(*data.for_training(90).train.divide(9, seed=0)) == 0
    assert shared(*splits(Data.from_arrays(np.tile(X, (3, 1)), np.tile(y, 3), repeats="apart")))


def test_rows_that_differ_only_in_an_identifier_or_a_name_are_equal():
    frame = pd.concat([pd.DataFrame(X).assign(y=Y)] * 3)
    frame = frame.assign(id=range(500, 800), name=[f"n{n}" for n in range(300)])
    assert shared(*splits(Data.from_arrays(frame, target="y"))) == 0


def test_an_example_with_a_great_many_copies_is_for_training():
    x, y = np.vstack([X, np.zeros((100, 4))]), np.r_[Y, [0] * 100]
    assert {Data.from_arrays(x, y, seed=seed).info.sizes for seed in range(9)} == {(160, 20, 20)}


@pytest.mark.parametrize(("values", "inputs"), [(2, 2), (3, 3)])
def test_inputs_of_few_combinations_are_all_trained_on(values, inputs):
    x = RNG.integers(0, values, (400, inputs))
    for given in (x, pd.DataFrame(x).astype(str)):
        data = Data.from_arrays(given, x.sum(axis=1) % 2)
        assert data.info.sizes == (240, 80, 80)
        assert len(np.unique(data.train.x, axis=0)) == values**inputs


def test_a_class_of_copies_of_one_example_is_a_question():
    with pytest.raises(DenserError, match="class “2” has only 1 example with inputs of its own"):
        Data.from_arrays(np.vstack([X, np.ones((9, 4))]), np.r_[Y, [2] * 9])


def test_a_given_test_set_stays_whole_and_its_copies_are_not_trained_on(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=X[:90], y_train=Y[:90], x_test=X[80:], y_test=Y[80:])
    data = Data.load(tmp_path / "a.npz")
    assert (shared(*splits(data)), data.info.sizes) == (0, (64, 16, 20))
    assert any(note.startswith("10 examples left out") for note in data.notes)
    np.savez(tmp_path / "a.npz", x_train=X, y_train=Y, x_test=X, y_test=Y)
    with pytest.raises(DenserError, match="Every training example is also"):
        Data.load(tmp_path / "a.npz")


@pytest.mark.parametrize("counts", [[3] * 5, [200, 200, *[3] * 5], [99_996, 4]])
def test_every_class_is_in_every_split_and_in_the_searchs_part(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    data = Data.from_arrays(RNG.normal(size=(len(y), 2)), y)
    part = data.for_training(50).train
    for split in (*splits(data), part, part.divide(2, seed=0)[0]):
        assert set(split.y) == set(y)
    assert sum(data.info.sizes) == len(y)
