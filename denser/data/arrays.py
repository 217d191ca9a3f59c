"""Arrays as people have them, checked and put into one form."""

import math
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from denser.errors import DenserError
from denser.layers import DATA_KINDS, Shape
from denser.wording import dimensions, suggest

TASKS = ("classification", "regression")
FEWEST_PER_CLASS = 3
FEW_VALUES = 20  # whole numbers with no more distinct values than this are classes
MOST_CLASSES = 1_000
LARGEST_EXAMPLE = 1024 * 1024 * 3  # numbers
MOST_BYTES = 8e9  # of all examples


@dataclass
class Raw:
    """Examples as a reader found them."""

    x: Any  # an array or a DataFrame
    y: Any
    splits: np.ndarray | None = None  # of each example, where the source has divided them
    name_target: Callable[[int], str] = "y[{}]".format  # for messages
    notes: list[str] = field(default_factory=list)


def tidy(word: str) -> str:
    """An accent is one character on most systems, and two on some."""
    return unicodedata.normalize("NFC", word.strip())


def check_size(shape: Shape) -> None:
    if math.prod(shape) > LARGEST_EXAMPLE:
        raise DenserError(f"An example of {dimensions(shape)} is past the limit of 1024×1024×3.")


def read_examples(x: Any, kind: str | None = None) -> np.ndarray:
    """Rows (n, features), signals (n, steps, channels) or images (n, height, width, channels)."""
    try:
        x = np.asarray(x)
        check_size(x.shape[1:])
        x = x if x.dtype == np.uint8 else x.astype(np.float32)
    except (ValueError, TypeError) as error:
        raise DenserError(f"x must hold numbers, in examples of one size: {error}") from None
    if not 2 <= x.ndim <= 4 or not x.size:
        raise DenserError(
            f"x has the shape {dimensions(x.shape)}. Expected examples × features,"
            " examples × steps × channels, or examples × height × width, with or without channels."
        )
    broken = np.flatnonzero(~np.isfinite(x).reshape(len(x), -1).all(axis=1))
    if broken.size:
        raise DenserError(f"x[{broken[0]}] holds NaN or infinity. Fill or drop such examples.")
    return np.ascontiguousarray(arrange(x, kind or guess_kind(x.shape[1:])))


def guess_kind(shape: Shape) -> str:
    """Two axes are a grey image, unless one is short and the other long, as in a signal."""
    if len(shape) == 2:
        return "signal" if min(shape) <= 16 and max(shape) >= 4 * min(shape) else "image"
    return DATA_KINDS[len(shape)]


def arrange(x: np.ndarray, kind: str) -> np.ndarray:
    """With the channels last. PyTorch has them first."""
    side = math.isqrt(x.shape[1])
    match kind, x.ndim:
        case "table", _:
            return x.reshape(len(x), -1)
        case ("signal", 2) | ("image", 3):
            return x[..., np.newaxis]
        case "signal", 3:
            return x.transpose(0, 2, 1) if x.shape[2] >= 4 * x.shape[1] else x
        case "image", 2 if side**2 == x.shape[1]:
            return x.reshape(-1, side, side, 1)
        case "image", 4:
            return x.transpose(0, 2, 3, 1) if x.shape[1] in (1, 3) and min(x.shape[2:]) > 4 else x
    if kind in DATA_KINDS.values():
        raise DenserError(f"Examples of {dimensions(x.shape[1:])} cannot be read as {kind}s.")
    raise DenserError(f"kind cannot be {kind}. {suggest(kind, DATA_KINDS.values())}")


def read_targets(raw: Raw, task: str | None) -> tuple[np.ndarray, tuple[str, ...]]:
    """Class numbers from 0 with each class's name; or numbers to predict, and no names."""
    if task not in (None, *TASKS):
        raise DenserError(f"task cannot be {task}. {suggest(str(task), TASKS)}")
    y = one_for_each(raw)
    numeric = y.dtype.kind == "f"
    if task == "regression" or (task is None and numeric and not look_like_classes(y)):
        if not numeric:
            raise DenserError(f"{raw.name_target(0)} is {y[0]}. Regression needs numbers.")
        return y.astype(np.float32), ()

    values, first, numbers, counts = np.unique(
        y if numeric else np.char.lower(y),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    names = tuple(f"{value:.15g}" for value in values) if numeric else tuple(map(str, y[first]))
    if len(names) > MOST_CLASSES:
        raise DenserError(f"There are {len(names):,} classes, and the limit is {MOST_CLASSES:,}.")
    if counts.min() < FEWEST_PER_CLASS:
        rare = int(counts.argmin())
        or_else = " If these are measurements, set the task to regression." if numeric else ""
        raise DenserError(
            f"The class {names[rare]} has only {counts[rare]} of the {FEWEST_PER_CLASS} examples"
            f" that three splits need: see {raw.name_target(int(first[rare]))}."
            f" Add some, or drop the class.{or_else}"
        )
    return numbers.astype(np.int32), names


def one_for_each(raw: Raw) -> np.ndarray:
    """A float or a word for each example. One-hot rows become their class's number."""
    import pandas as pd  # takes half a second to import

    try:
        y = np.asarray(raw.y)
    except ValueError:
        raise DenserError("y has rows of several lengths. Give each example one label.") from None
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        y = y.argmax(axis=1)
    if y.shape != (len(raw.x),):
        raise DenserError(
            f"x has {len(raw.x):,} examples, and y has the shape {dimensions(y.shape) or '()'}."
            " Expected one label, one one-hot row or one number for each example."
        )
    missing = pd.isna(y)
    y = pd.Series(y).infer_objects().to_numpy() if y.dtype == object else y
    y = (
        y.astype(float)
        if y.dtype.kind in "iuf"
        else np.array([tidy(word) for word in y.astype(str)])
    )
    missing |= ~np.isfinite(y) if y.dtype.kind == "f" else y == ""
    if missing.any():
        where = raw.name_target(int(missing.argmax()))
        raise DenserError(f"{where} is missing. Label that example, or drop it.")
    if (y == y[0]).all():
        raise DenserError(
            f"{raw.name_target(0)} is {y[0]}, and so is every other label."
            " There must be two classes at least. Is that the right target?"
        )
    return y


def look_like_classes(y: np.ndarray) -> bool:
    """Whole numbers: a few, or a numbering from 0 or 1 with examples enough of each."""
    values, counts = np.unique(y, return_counts=True)
    numbering = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    many = numbering and counts.min() >= FEWEST_PER_CLASS
    return bool((values % 1 == 0).all() and (len(values) <= FEW_VALUES or many))
