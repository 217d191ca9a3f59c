"""The data sets that have names.

MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges. CIFAR is by Alex Krizhevsky, Vinod
Nair and Geoffrey Hinton.
MNIST-1D is by Sam Greydanus and Dmitry Kobak, and is shipped; see `mnist1d.LICENSE`.
"""

from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from denser.data import fashion
from denser.data.cifar import read_cifar
from denser.data.downloads import fetch, keras_folder
from denser.data.splits import Split

VALIDATION_SIZE = 5_000
MNIST1D_VALIDATION_SIZE = 1_000  # a tenth of its 4,000 signals would be too few to rank networks
DIGITS = tuple("0123456789")
MIRROR = "https://storage.googleapis.com/tensorflow/tf-keras-datasets"  # the one that Keras uses
SOURCES = {
    "mnist": (
        f"{MIRROR}/mnist.npz",
        "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1",
    ),
    "cifar10": (
        f"{MIRROR}/cifar-10-python.tar.gz",
        "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce",
    ),
    "cifar100": (
        f"{MIRROR}/cifar-100-python.tar.gz",
        "85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7",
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


def cifar(source: str, label: str, seed: int) -> Named:
    return divided(*read_cifar(fetch(*SOURCES[source], keras_folder()), label), seed)


NAMED: dict[str, Callable[[int], Named]] = {
    "fashion-mini": lambda seed: Named(*fashion.fashion_mini(seed), fashion.CLASSES),
    "fashion-mnist": lambda seed: divided(*fashion.official_sets(), fashion.CLASSES, seed),
    "mnist": mnist,
    "mnist1d": mnist1d,
    "cifar10": lambda seed: cifar("cifar10", "label", seed),
    "cifar100": lambda seed: cifar("cifar100", "fine_label", seed),
    "cifar100-coarse": lambda seed: cifar("cifar100", "coarse_label", seed),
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
