"""The data sets that have names.

MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges. CIFAR is by Alex Krizhevsky, Vinod
Nair and Geoffrey Hinton; we read its binary version, since the Python one is made of pickles.
MNIST-1D is by Sam Greydanus and Dmitry Kobak, and is shipped; see `mnist1d.LICENSE`.
"""

import tarfile
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from denser.data import fashion
from denser.data.downloads import fetch, keras_folder
from denser.data.splits import Split

VALIDATION_SIZE = 5_000
MNIST1D_VALIDATION_SIZE = 1_000  # a tenth of its 4,000 signals would be too few to rank networks
DIGITS = tuple("0123456789")
SOURCES = {
    "mnist": (
        "https://storage.googleapis.com/tensorflow/tf-keras-datasets/mnist.npz",
        "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1",
    ),
    "cifar10": (
        "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
        "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    ),
    "cifar100": (
        "https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz",
        "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
    ),
}


class Named(NamedTuple):
    train: Split
    validation: Split
    test: Split
    classes: tuple[str, ...]
    mirrors: bool = True  # whether a mirrored image keeps its label


def divided(train: Split, test: Split, classes: Sequence[str], seed: int) -> Named:
    """The official test set stays whole. Validation examples come from the training set."""
    return Named(*train.divide(min(VALIDATION_SIZE, len(train) // 10), seed), test, tuple(classes))


def read_npz(file: Path | IO[bytes]) -> tuple[Split, Split]:
    """The training and test sets of a file in Keras's layout, each example with one channel."""
    with np.load(file) as arrays:
        train, test = (
            Split(arrays[f"x_{name}"][..., None], arrays[f"y_{name}"].astype(np.int32))
            for name in ("train", "test")
        )
    return train, test


def mnist(seed: int) -> Named:
    train, test = read_npz(fetch(*SOURCES["mnist"], keras_folder()))
    return divided(train, test, DIGITS, seed)._replace(mirrors=False)


def mnist1d(seed: int) -> Named:
    """Each signal is the outline of a digit, stretched, shifted and set in noise."""
    with (resources.files("denser.data") / "mnist1d.npz").open("rb") as file:
        train, test = read_npz(file)
    return Named(*train.divide(MNIST1D_VALIDATION_SIZE, seed), test, DIGITS, mirrors=False)


def cifar(source: str, names_file: str, label: int, seed: int) -> Named:
    """A record is its label bytes, and then the red, green and blue planes of 32×32."""
    files = {}
    with tarfile.open(fetch(*SOURCES[source], keras_folder())) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                files[member.name.rpartition("/")[2]] = file.read()
    width = {"cifar10": 1, "cifar100": 2}[source] + 3 * 32 * 32

    def split(*beginnings: str) -> Split:
        content = b"".join(files[name] for name in sorted(files) if name.startswith(beginnings))
        records = np.frombuffer(content, np.uint8).reshape(-1, width)
        images = records[:, -3 * 32 * 32 :].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        return Split(np.ascontiguousarray(images), records[:, label].astype(np.int32))

    classes = files[names_file].decode().split()
    return divided(split("data_batch", "train"), split("test"), classes, seed)


NAMED: dict[str, Callable[[int], Named]] = {
    "fashion-mini": lambda seed: Named(*fashion.fashion_mini(seed), fashion.CLASSES),
    "fashion-mnist": lambda seed: divided(*fashion.official_sets(), fashion.CLASSES, seed),
    "mnist": mnist,
    "mnist1d": mnist1d,
    "cifar10": lambda seed: cifar("cifar10", "batches.meta.txt", 0, seed),
    "cifar100": lambda seed: cifar("cifar100", "fine_label_names.txt", 1, seed),
    "cifar100-coarse": lambda seed: cifar("cifar100", "coarse_label_names.txt", 0, seed),
}
SHIPPED = ("mnist1d", "fashion-mini")  # These need no download.

CLOTHES = "The task is to recognise which of 10 kinds of clothing a grey photo shows."
PHOTOS = "Each photo has 32×32 pixels."
PROBLEMS = {  # what a network must learn, for the Lab
    "mnist1d": (
        "The task is to recognise which digit, from 0 to 9, is hidden in a noisy signal. A signal"
        " is a row of 40 numbers. It holds a pattern that stands for its digit, but the pattern is"
        " shifted, stretched and mixed with noise."
    ),
    "fashion-mini": f"{CLOTHES} The photos are from Fashion-MNIST, shrunk to 14×14 pixels.",
    "fashion-mnist": f"{CLOTHES} Each photo has 28×28 pixels.",
    "mnist": "The task is to read a handwritten digit, from 0 to 9, in an image of 28×28 pixels.",
    "cifar10": (
        "The task is to recognise which of 10 kinds of animal or vehicle a colour photo shows."
        f" {PHOTOS}"
    ),
    "cifar100": f"The task is to recognise which of 100 things a colour photo shows. {PHOTOS}",
    "cifar100-coarse": (
        "The task is to recognise which of 20 broad groups, such as fish or trees, a colour photo"
        f" belongs to. {PHOTOS}"
    ),
}
