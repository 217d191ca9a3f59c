"""Reading CIFAR-10 and CIFAR-100, which are published as pickles.

A pickle is a program, and unpickling would run it. So this module only lists the program's
instructions, and picks out the constants that follow each key of the dictionary that it builds.
"""

import pickletools
import tarfile
from pathlib import Path
from typing import Any

import numpy as np

from denser.data.splits import Split

KEYS = {
    "data", "labels", "fine_labels", "coarse_labels", "filenames", "batch_label",
    "label_names", "fine_label_names", "coarse_label_names", "num_cases_per_batch", "num_vis",
}  # fmt: skip
NUMBERS_AND_TEXTS = ("INT", "BININT", "BININT1", "BININT2", "LONG1", "BINSTRING", "SHORT_BINSTRING")
TRUTH_VALUES = {"NEWTRUE": True, "NEWFALSE": False}


def constants_by_key(pickle: bytes) -> dict[str, list[Any]]:
    """The numbers, texts and truth values in a `pickle` from Python 2, after each of the `KEYS`."""
    found: dict[str, list[Any]] = {}
    values: list[Any] = []
    for instruction, argument, _ in pickletools.genops(pickle):
        if instruction.name in TRUTH_VALUES:
            values.append(TRUTH_VALUES[instruction.name])
        elif argument in KEYS:
            values = found[argument] = []
        elif instruction.name in NUMBERS_AND_TEXTS:
            values.append(argument)
    return found


def images_of(constants: list[Any]) -> np.ndarray:
    """Rebuild the images from the `constants` of a pickled NumPy array.

    The last two constants are the array's memory order and its bytes. Each row of the array is one
    image: first all its red values, then the green ones, and then the blue ones.
    """
    *_, is_by_column, content = constants
    pixels = np.frombuffer(content.encode("latin-1"), np.uint8)
    rows = pixels.reshape((-1, 3 * 32 * 32), order="F" if is_by_column else "C")
    return rows.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)


def read_cifar(path: Path, label: str) -> tuple[Split, Split, list[str]]:
    """Return the training set, the test set and the names of the classes.

    Args:
        path: The published archive.
        label: "label" for CIFAR-10, and "fine_label" or "coarse_label" for CIFAR-100.
    """
    parts, classes = {}, []
    with tarfile.open(path) as archive:
        for member in archive:
            name = member.name.rpartition("/")[2]
            is_pickle = name.startswith(("data_batch", "train", "test")) or name.endswith("meta")
            if is_pickle and (file := archive.extractfile(member)):
                found = constants_by_key(file.read())
                if "data" in found:
                    images, labels = images_of(found["data"]), found[f"{label}s"]
                    parts[name] = images, np.array(labels, np.int32).reshape(len(images))
                else:
                    classes = found[f"{label}_names"]

    def joined(is_test: bool) -> Split:
        chosen = [parts[name] for name in sorted(parts) if name.startswith("test") == is_test]
        images, labels = map(np.concatenate, zip(*chosen, strict=True))
        return Split(np.ascontiguousarray(images), labels)

    return joined(is_test=False), joined(is_test=True), classes
