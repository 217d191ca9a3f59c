import pickle

import numpy as np
import pandas as pd
import pytest
from samples import DATA, stripes

from denser import Data, DenserError

NUMBERED = np.arange(200.0).reshape(-1, 1)  # each example is its own row number
UNEVEN = np.repeat([0, 1, 2], [100, 75, 25])
X, Y = stripes(30)


def test_the_splits_are_stratified_and_share_no_example():
    data = Data.from_arrays(NUMBERED, UNEVEN, validation=0.2, test=0.2)
    splits = data.train, data.validation, data.test
    counts = [np.bincount(split.y).tolist() for split in splits]
    assert counts == [[60, 45, 15], [20, 15, 5], [20, 15, 5]]
    assert sorted(np.concatenate([split.x[:, 0] for split in splits])) == list(range(200))
    assert all((UNEVEN[split.x[:, 0].astype(int)] == split.y).all() for split in splits)


def test_the_seed_decides_the_splits():
    first, again, other = (Data.from_arrays(X, Y, seed=seed).info.fingerprint for seed in (1, 1, 2))
    assert first == again != other


def test_a_search_gets_a_stratified_part_of_the_training_split():
    part = Data.from_arrays(NUMBERED, UNEVEN, validation=0.2, test=0.2).for_training(40)
    assert np.bincount(part.train.y).tolist() == [20, 15, 5]


def test_what_a_search_gets_holds_no_test_example():
    sent = pickle.dumps(DATA.for_training())
    assert all(image.tobytes() in sent for image in DATA.validation.x)
    assert not any(image.tobytes() in sent for image in DATA.test.x)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X[..., None], Y),
        (X[:, None], Y),
        (X, np.eye(3)[Y]),
        (X, Y[:, None]),
        (X, Y.astype(float)),
        (X, (Y + 1).tolist()),
        (X, pd.Series(np.array(["a", "b", "c"])[Y], dtype="category")),
    ],
    ids=["channels last", "channels first", "one-hot", "column", "floats", "from one", "words"],
)
def test_the_usual_forms_of_arrays_give_the_same_data(x, y):
    assert Data.from_arrays(x, y).info.fingerprint == Data.from_arrays(X, Y).info.fingerprint


def test_a_table_gives_vectors_and_its_labels_name_the_classes():
    table = pd.DataFrame({"a": range(6), "b": [0.5] * 6, "kind": ["dog", "cat"] * 3})
    data = Data.from_arrays(table[["a", "b"]], table["kind"])
    assert (data.shape, data.classes, data.info.sizes) == ((2,), ("cat", "dog"), (2, 2, 2))


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X, Y[:-1], {}, "x has 30 examples, and y has the shape 29"),
        (X.ravel(), Y, {}, "Expected examples × features"),
        ([[1, 2], [3]], [0, 1], {}, "examples of one size"),
        ([["red"]] * 30, Y, {}, "must hold numbers"),
        (np.where(NUMBERED == 7, np.nan, NUMBERED), UNEVEN, {}, r"x\[7\] holds NaN"),
        (X, [None, *Y[1:]], {}, r"y\[0\] is missing"),
        (X, [[0, 1], *Y[1:]], {}, "one label"),
        (X, np.array(["a", "b", "c"])[Y], {"task": "regression"}, "needs numbers"),
        (X, Y, {"kind": "picture"}, "The choices are: table, signal, image"),
        (X, Y * 0, {}, "at least two classes"),
        (X, [7, *Y[1:]], {}, "class “7” has only 1"),
        (X, Y, {"test": 20}, "must be fractions"),
        (X, Y, {"test": 0.5, "validation": 0.49}, "too few"),
        (X, Y, {"seed": -1}, "seed"),
    ],
)
def test_faulty_arrays_get_a_message_that_names_the_fault(x, y, options, message):
    with pytest.raises(DenserError, match=message):
        Data.from_arrays(x, y, **options)
