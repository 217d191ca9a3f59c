"""A folder's layout, its images' sizes, and their depth."""

import numpy as np
import pytest
from PIL import Image

from denser import Data, DenserError
from denser.data import Ambiguous

RNG = np.random.default_rng(0)


@pytest.fixture
def folder(tmp_path):
    def fill(*places, make=lambda n: RNG.integers(0, 256, (6, 6), np.uint8), count=5, kind="png"):
        for place in places:
            (tmp_path / place).mkdir(parents=True, exist_ok=True)
            for n in range(count):
                Image.fromarray(make(n)).save(tmp_path / place / f"{n}.{kind}")
        return tmp_path

    return fill


def pets(*parts):
    return [f"{part}/{pet}" for part in parts for pet in ("cat", "dog")]


@pytest.mark.parametrize(
    ("parts", "sizes"),
    [
        (("training_set", "test_set"), (8, 2, 10)),
        (("seg_train/seg_train", "seg_test/seg_test"), (8, 2, 10)),
        (("train", "dev"), (8, 10, 2)),
        (("TrainData", "val", "test"), (10, 10, 10)),
    ],
)
def test_folders_that_are_named_as_splits_are_the_splits(folder, parts, sizes):
    data = Data.load(folder(*pets(*parts)))
    assert (data.classes, data.info.sizes) == (("cat", "dog"), sizes)


def test_a_train_can_be_a_class(folder):
    assert Data.load(folder("bus", "car", "train")).classes == ("bus", "car", "train")


@pytest.mark.parametrize(
    ("places", "message"),
    [
        (["cat", "dog", "test"], "Does test hold images without labels"),
        ([*pets("train"), "test"], "test has none"),
        (pets("train", "extra"), "extra stands beside train"),
    ],
)
def test_a_folder_in_doubt_is_refused_until_it_is_ignored(folder, places, message):
    with pytest.raises(Ambiguous, match=message) as doubt:
        Data.load(root := folder(*places))
    data = Data.load(root, **doubt.value.answers[0])
    assert (data.classes, sum(data.info.sizes)) == (("cat", "dog"), 10)


def test_two_levels_of_unknown_names_are_a_question(folder):
    with pytest.raises(Ambiguous, match="outer folders name the classes, or the inner"):
        Data.load(root := folder(*pets("treino", "teste")))
    assert Data.load(root, target="inner").classes == ("cat", "dog")
    assert Data.load(root, target="outer").classes == ("teste", "treino")


def test_loose_images_and_unlabelled_tests_are_refused(folder):
    with pytest.raises(DenserError, match="class “unknown” has no example to train on"):
        Data.load(root := folder(*pets("train"), "test/unknown"))
    with pytest.raises(DenserError, match="no subfolder or file tset"):
        Data.load(root / "train", ignore="tset")
    with pytest.raises(DenserError, match=r"5 images of no class, such as 0\.png"):
        Data.load(folder("train") / "train")


def test_one_banner_does_not_set_the_size(folder):
    def photo(n):
        shape = (10, 320) if n == 0 else (90 + n, 120 + n + RNG.integers(9))
        return RNG.integers(0, 256, shape, np.uint8)

    height, width, _ = Data.load(folder("cat", "dog", make=photo, count=9)).shape
    assert width == 64 and 44 <= height <= 50


@pytest.mark.parametrize(
    ("dtype", "levels"), [(np.uint16, (1, 200, 301, 60_000)), (np.float32, (1e-4, 0.9, 7, -900))]
)
def test_deep_images_keep_their_values(folder, dtype, levels):
    for name, level in enumerate(levels):
        pattern = np.eye(6)[RNG.permutation(6)]
        root = folder(
            str(name),
            make=lambda n: (level * np.roll(pattern, n, 0)).astype(dtype),  # noqa: B023
            kind="tif",
        )
    train = Data.load(root).train
    assert train.x.sum(axis=(1, 2, 3)) == pytest.approx(6 * np.array(levels)[train.y])


def test_floats_among_bytes_have_no_common_scale(folder):
    folder("cat")
    with pytest.raises(DenserError, match="no common scale"):
        Data.load(folder("dog", make=lambda n: RNG.random((6, 6), np.float32), kind="tif"))
