import gzip
import runpy
import socket
from hashlib import sha256
from importlib import resources
from pathlib import Path

import numpy as np
import pytest

from denser import Data, DenserError
from denser.data import fashion

MINI = resources.files("denser.data") / "fashion-mini.npz"
CUT_SCRIPT = Path(__file__).parents[2] / "scripts" / "cut_fashion_mini.py"
IMAGES = np.arange(3 * 4 * 4, dtype=np.uint8).reshape(3, 4, 4)
LABELS = np.array([2, 0, 1], dtype=np.uint8)

needs_fashion_mnist = pytest.mark.skipif(
    not fashion.local_folder(), reason="Fashion-MNIST is not on this machine"
)


def test_fashion_mini_is_frozen_small_and_balanced():
    data = Data.load("fashion-mini")
    assert data.info.fingerprint == "63ac57325dc65f2d"
    assert len(MINI.read_bytes()) <= 3_000_000
    for split in (data.train, data.validation, data.test):
        assert np.bincount(split.y).tolist() == [len(split) // 10] * 10


def test_another_seed_divides_the_training_images_anew_and_keeps_the_test_set():
    first, other = Data.load("fashion-mini"), Data.load("fashion-mini", seed=1)
    assert other.info.sizes == first.info.sizes
    assert not np.array_equal(other.validation.x, first.validation.x)
    assert np.array_equal(other.test.x, first.test.x)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(DenserError, match="Did you mean fashion-mnist"):
        Data.load("fashion_mnist")


@needs_fashion_mnist
def test_the_script_still_cuts_the_shipped_images():
    cut = runpy.run_path(str(CUT_SCRIPT))["cut"]()
    with MINI.open("rb") as file:
        np.testing.assert_equal(cut, dict(np.load(file)))


@needs_fashion_mnist
def test_fashion_mnist_validates_on_training_images_and_tests_on_the_official_test_set():
    data = Data.load("fashion-mnist")
    assert data.shape == (28, 28, 1)
    assert (len(data.train) + len(data.validation), len(data.test)) == (60_000, 10_000)
    assert len(set(np.bincount(data.validation.y))) == 1


@pytest.fixture
def published(monkeypatch, tmp_path):
    """A tiny edition of the four files, on a machine that has none of them."""
    files, checksums = {}, {}
    for name in fashion.FILES:
        array = IMAGES if "images" in name else LABELS
        idx = (
            bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
        )
        files[name] = gzip.compress(idx)
        checksums[name] = fashion.Checksums(*(sha256(b).hexdigest() for b in (files[name], idx)))
    monkeypatch.setattr(fashion, "FILES", checksums)
    monkeypatch.setattr(fashion, "DEBIAN_FOLDER", tmp_path / "absent")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return files


@pytest.fixture
def server(published, web, monkeypatch):
    web.files = published
    monkeypatch.setattr(fashion, "URL", web.url)
    return web


def test_missing_files_are_downloaded_once(server):
    fashion.official_sets()
    train, test = fashion.official_sets()
    assert len(server.requests) == 4
    assert np.array_equal(train.x[..., 0], IMAGES) and np.array_equal(test.y, LABELS)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[::-1], "checksum is wrong"),
        (lambda content: content[:9], "Could not"),
    ],
    ids=["altered", "cut off"],
)
def test_a_broken_download_leaves_nothing_behind_and_can_be_repeated(server, spoil, message):
    sound, server.spoil = server.spoil, spoil
    with pytest.raises(DenserError, match=message):
        fashion.official_sets()
    assert not list(fashion.cache().iterdir())
    server.spoil = sound
    assert len(fashion.official_sets()[0]) == 3


def test_offline_the_message_says_where_to_put_the_files(published, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # reserved, and not listening
        monkeypatch.setattr(fashion, "URL", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        with pytest.raises(DenserError) as caught:
            Data.load("fashion-mnist")
    assert all(part in str(caught.value) for part in [str(fashion.cache()), *published])


def test_a_damaged_file_is_named(server):
    path = fashion.download() / "t10k-labels-idx1-ubyte.gz"
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(DenserError, match=f"{path.name} is damaged"):
        fashion.official_sets()
