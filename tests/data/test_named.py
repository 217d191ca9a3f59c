"""MNIST and CIFAR, as small files in their true formats, and the shipped MNIST-1D."""

import io
import tarfile
from hashlib import sha256

import numpy as np
import pytest

from denser import Data, DenserError
from denser.data import downloads, named
from denser.data.cifar import constants_by_key

IMAGES = np.random.default_rng(0).integers(0, 256, (60, 32, 32, 3), dtype=np.uint8)
FINE = np.arange(60, dtype=np.uint8) % 4
ARRAY = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01"
BYTE_TYPE = b"\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"


def written(value):
    """The instructions with which Python 2 pickles a text, a number, a list or a table of bytes."""
    if isinstance(value, bytes):
        short = len(value) < 256
        size = b"U" + bytes([len(value)]) if short else b"T" + len(value).to_bytes(4, "little")
        return size + value + b"q\x01"
    if isinstance(value, list):
        return b"](" + b"".join(map(written, value)) + b"e"
    if isinstance(value, np.ndarray):
        order = b"\x88" if np.isfortran(value) else b"\x89"
        shape = b"".join(b"M" + size.to_bytes(2, "little") for size in value.shape)
        return ARRAY + shape + BYTE_TYPE + order + written(value.tobytes("A")) + b"tb"
    return b"K" + bytes([value])


def pickled(**items):
    pairs = (written(key.encode()) + written(value) for key, value in items.items())
    return b"\x80\x02}(" + b"".join(pairs) + b"u."


def batch(rows, order="C", **labels):
    planes = IMAGES[rows].transpose(0, 3, 1, 2).reshape(-1, 3072).copy(order)
    lists = {key: values[rows].tolist() for key, values in labels.items()}
    return pickled(batch_label=b"a batch", **lists, data=planes, filenames=[b"x.png"])


def archive(folder, files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


@pytest.fixture(autouse=True)
def published(web, monkeypatch):
    digits, grey = io.BytesIO(), IMAGES[:, :28, :28, 0]
    np.savez(digits, x_train=grey[:50], y_train=FINE[:50], x_test=grey[50:], y_test=FINE[50:])
    batches = {
        f"data_batch_{n + 1}": batch(slice(10 * n, 10 * n + 10), labels=FINE) for n in range(5)
    }
    names, both = [b"a", b"b", b"c", b"train"], {"fine_labels": FINE, "coarse_labels": FINE // 2}
    web.files = {
        "mnist": digits.getvalue(),
        "cifar10": archive(
            "cifar-10-batches-py",
            {
                **dict(reversed(batches.items())),
                "test_batch": batch(slice(50, 60), labels=FINE),
                "batches.meta": pickled(num_cases_per_batch=10, label_names=names, num_vis=3),
                "readme.html": b"<meta>",
            },
        ),
        "cifar100": archive(
            "cifar-100-python",
            {
                "train": batch(slice(50), **both),
                "test": batch(slice(50, 60), "F", **both),
                "meta": pickled(fine_label_names=names, coarse_label_names=[b"ab", b"cd"]),
                "file.txt~": b"",
            },
        ),
    }
    sources = {name: (web.url + name, sha256(data).hexdigest()) for name, data in web.files.items()}
    monkeypatch.setattr(named, "SOURCES", sources)


@pytest.mark.parametrize(
    ("name", "classes", "labels"),
    [("cifar10", 4, FINE), ("cifar100", 4, FINE), ("cifar100-coarse", 2, FINE // 2)],
)
def test_cifar_is_read_from_its_pickles(name, classes, labels):
    data = Data.load(name)
    assert np.array_equal(data.test.x, IMAGES[50:]) and np.array_equal(data.test.y, labels[50:])
    assert (len(data.classes), data.info.sizes, data.mirrors) == (classes, (45, 5, 10), True)


def test_reading_a_pickle_runs_none_of_it(tmp_path):
    folder = written(str(tmp_path / "made").encode())
    found = constants_by_key(b"\x80\x02}(U\x06labelscos\nmkdir\n" + folder + b"\x85Ru.")
    assert list(found) == ["labels"] and not (tmp_path / "made").exists()


def test_a_download_that_breaks_off_is_tried_again(web, monkeypatch):
    monkeypatch.setattr(downloads, "RETRIES", 1)
    web.spoil = lambda content: content if len(web.requests) > 1 else content[:100]
    assert len(Data.load("cifar10").test) == 10 and len(web.requests) == 2


def test_digits_are_never_mirrored_and_are_downloaded_once(web):
    Data.load("mnist")
    data = Data.load("mnist")
    assert (data.shape, data.mirrors, len(web.requests)) == ((28, 28, 1), False, 1)


@pytest.mark.parametrize("name", ["mnist", "cifar10", "cifar100"])
def test_a_broken_download_is_refused_and_can_be_repeated(web, name, tmp_path):
    sound, web.spoil = web.spoil, lambda content: content[:-1] + b"?"
    with pytest.raises(DenserError, match=f"checksum is wrong.* Put {name} into"):
        Data.load(name)
    assert not list((tmp_path / "datasets").iterdir())
    web.spoil = sound
    assert len(Data.load(name).test) == 10


def test_mnist1d_is_the_standard_set_and_needs_no_download(web):
    data = Data.load("mnist1d")
    assert (data.shape, data.info.sizes) == ((40, 1), (3_000, 1_000, 1_000))
    assert (data.classes, data.mirrors, web.requests) == (tuple("0123456789"), False, [])
    # The authors generate 500 signals of each digit, and standardise them all together.
    splits = (data.train, data.validation, data.test)
    x, y = np.concatenate([s.x for s in splits]), np.concatenate([s.y for s in splits])
    assert np.bincount(y).tolist() == [500] * 10
    assert (x.mean(), x.std()) == pytest.approx((0, 1), abs=1e-5)
    assert len(np.unique(x, axis=0)) == 5_000  # so no signal is in two splits
    assert data.info.fingerprint == "d72b81d5421a3206"  # stored runs know it by this


def test_another_seed_divides_mnist1d_anew_and_keeps_its_test_set():
    first, second = Data.load("mnist1d"), Data.load("mnist1d", seed=1)
    assert np.array_equal(first.test.x, second.test.x)
    assert not np.array_equal(first.validation.x, second.validation.x)
