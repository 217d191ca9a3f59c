"""Checking a user's arrays, and arranging their axes as a network expects them."""

import math
from typing import Any

import numpy as np

from denser.data.layout import BYTES
from denser.data.options import Options
from denser.data.raw import MOST_BYTES, Raw, check_precision, check_size
from denser.errors import DenserError
from denser.layers import DATA_KINDS, Shape
from denser.wording import counted, dimensions


def read_examples(raw: Raw, options: Options) -> np.ndarray:
    """Rows (n, features), signals (n, steps, channels) or images (n, height, width, channels)."""
    given = as_numbers(raw.x)
    kind = options.kind or guess_kind(given.shape[1:], options.channels)
    x, first = arrange(given, kind, options.channels)
    raw.layout |= {"axes": given.shape[1:], "channels_first": first}
    raw.layout["inputs"] = tuple(getattr(raw.x, "columns", ()))
    raw.layout.setdefault("depth", BYTES if is_pixels(x) else "")
    if given.ndim == 3 or given.shape != x.shape:
        raw.notes.append(describe(given.shape[1:], x.shape[1:]))
    x = checked(x)
    raw.layout["span"] = float(x.min()), float(x.max())
    return x


def is_pixels(x: np.ndarray) -> bool:
    """Whether these are images with the values of an 8-bit file."""
    some = x[:: len(x) // 100 + 1]
    return x.ndim == 4 and 1 < some.max() < 256 and some.min() >= 0 and not (some % 1).any()


def checked(x: np.ndarray) -> np.ndarray:
    """The examples as bytes or float32. Numbers that a network cannot use raise an error."""
    if x.dtype == np.uint8:
        return np.ascontiguousarray(x)
    broken = np.flatnonzero(~np.isfinite(x).all(axis=tuple(range(1, x.ndim))))
    if broken.size:
        raise DenserError(
            f"x[{broken[0]}] holds NaN or infinity. Fill the values in, or remove such examples."
        )
    sample = x[:: max(x.size // 2_000_000, 1)]
    for channel in range(x.shape[-1]):
        check_precision(sample[..., channel], f"x[..., {channel}]")
    return np.ascontiguousarray(x, np.float32)


def as_numbers(x: Any) -> np.ndarray:
    refuse_sparse(x, "x")
    try:
        x = np.asarray(x)
        check_size(x.shape[1:])
        if x.size * (1 if x.dtype == np.uint8 else 4) > MOST_BYTES:
            raise DenserError(f"The {len(x):,} examples are past the limit of 8 GB.")
        if x.dtype.kind == "c":
            raise TypeError("it has complex ones. Give their real and imaginary parts as channels.")
        x = x if x.dtype.kind in "biuf" else x.astype(float)
    except (ValueError, TypeError) as error:
        raise DenserError(f"x must hold numbers, in examples of one size: {error}") from None
    if not 2 <= x.ndim <= 4 or not x.size:
        raise DenserError(
            f"x has the shape {dimensions(x.shape)}. Expected examples × features,"
            " examples × steps × channels, or examples × height × width, with or without channels."
        )
    return x


def refuse_sparse(array: Any, name: str) -> None:
    if hasattr(array, "tocsr"):  # as all of SciPy's have
        raise DenserError(
            f"{name} is a sparse matrix, and networks take dense arrays. Give {name}.toarray()."
        )


def guess_kind(shape: Shape, channels: str | None = None) -> str:
    """Two axes are a grey image, unless one is short and the other long, as in a signal."""
    if len(shape) == 2:
        long = min(shape) <= 16 and max(shape) >= 4 * min(shape)
        return "signal" if long or channels else "image"
    return DATA_KINDS[len(shape)]


def arrange(x: np.ndarray, kind: str, channels: str | None) -> tuple[np.ndarray, bool]:
    """The examples with their channels last, and whether those came first, as in PyTorch."""
    match kind, x.ndim:
        case "signal", 3:
            looks_first = x.shape[2] >= 4 * x.shape[1]
        case "image", 4:
            looks_first = x.shape[1] in (1, 3) and min(x.shape[2:]) > 4
        case _ if channels:
            raise DenserError(
                f"As {kind}s, examples of {dimensions(x.shape[1:])} have no axis of channels."
                " Leave channels out, or give another kind."
            )
        case "table", _:
            return x.reshape(len(x), -1), False
        case ("signal", 2) | ("image", 3):
            return x[..., np.newaxis], False
        case "image", 2 if (side := math.isqrt(x.shape[1])) ** 2 == x.shape[1]:
            return x.reshape(-1, side, side, 1), False
        case _:
            raise DenserError(f"Examples of {dimensions(x.shape[1:])} cannot be read as {kind}s.")
    first = channels == "first" if channels else looks_first
    return np.moveaxis(x, 1, -1) if first else x, first


def describe(given: Shape, read: Shape) -> str:
    channels = counted(read[-1], "channel")
    meaning = {
        1: f"a row of {counted(read[0], 'number')}",
        2: f"a signal of {counted(read[0], 'step')} with {channels}",
        3: f"an image of {dimensions(read[:2])} with {channels}",
    }[len(read)]
    return (
        f"Each example of {dimensions(given)} is read as {meaning}."
        " To read it in another way, use the options kind and channels."
    )
