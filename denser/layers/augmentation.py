"""Augmentation: random changes to the training examples, so that a network cannot memorise them.

Each function gets a whole batch, and returns a changed batch. The first axis of `x` counts the
examples, and the last axis counts the channels. Each row of `y` is what the network should output.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from denser.layers.keys import Choice, Properties, Real
from denser.layers.kind import Augmentation, Batch


def shift(x: np.ndarray, y: np.ndarray, rng: Generator, keys: Properties) -> Batch:
    """Put a border of zeros around each example, and cut it out again at a random position."""
    extents, by = x.shape[1:-1], keys["by"]
    borders = [int(by * extent if by < 1 else min(by, *extents)) for extent in extents]
    padded = np.pad(x, [(0, 0), *((border, border) for border in borders), (0, 0)])
    cuts = sliding_window_view(padded, (1, *x.shape[1:]))  # every position, without copying
    starts = [border + rng.integers(-border, border + 1, len(x)) for border in borders]
    return cuts[np.arange(len(x)), *starts, 0, 0], y


def mirrored(x: np.ndarray, keys: Properties) -> np.ndarray:
    """Mirror all images of `x`."""
    return np.flip(x, axis=2 if keys["direction"] == "horizontal" else 1)


def flip(x: np.ndarray, y: np.ndarray, rng: Generator, keys: Properties) -> Batch:
    """Mirror each image with a probability of one half."""
    chosen = rng.random(len(x)) < 0.5
    x[chosen] = mirrored(x[chosen], keys)
    return x, y


def cutout(x: np.ndarray, y: np.ndarray, rng: Generator, keys: Properties) -> Batch:
    """Hide one patch of each example behind the mean value (DeVries and Taylor, 2017)."""
    extents = np.array(x.shape[1:-1])
    sizes = np.ceil(keys["fraction"] * extents).astype(int)
    mean = x.mean(axis=0).reshape(-1, x.shape[-1]).mean(axis=0)
    corners = rng.integers(extents - sizes + 1, size=(len(x), len(extents)))
    for example, corner in zip(x, corners, strict=True):
        example[tuple(map(slice, corner, corner + sizes))] = mean
    return x, y


def mixup(x: np.ndarray, y: np.ndarray, rng: Generator, keys: Properties) -> Batch:
    """Blend each example with its neighbour in the batch, and their targets in the same ratio.

    The neighbour's share is drawn from the distribution Beta(alpha, alpha) (Zhang et al., 2018).
    """
    share = rng.beta(keys["alpha"], keys["alpha"], len(x)).astype(np.float32)
    share = np.minimum(share, 1 - share)  # so that each example remains mostly itself

    def blend(values: np.ndarray) -> np.ndarray:
        weights = share.reshape(-1, *[1] * (values.ndim - 1))
        return values + weights * (np.roll(values, 1, axis=0) - values)

    return blend(x), blend(y)


def noise(x: np.ndarray, y: np.ndarray, rng: Generator, keys: Properties) -> Batch:
    """Add normally distributed noise, in proportion to each channel's spread in the batch."""
    spread = x.reshape(-1, x.shape[-1]).std(axis=0, dtype=float)
    scale = (keys["level"] * spread).astype(np.float32)
    return x + scale * rng.standard_normal(x.shape, np.float32), y


SHIFT = Augmentation(
    "shift",
    "moves each image or signal by a random distance",
    (
        Real(
            "by",
            "longest shift in pixels; below 1, a fraction of each side",
            required=True,
        ),
    ),
    shift,
    ranks=(2, 3),
    gives_views=True,
)
FLIP = Augmentation(
    "flip",
    "mirrors half of the images",
    (
        Choice(
            "direction",
            "horizontal swaps left and right, and vertical swaps top and bottom",
            "horizontal",
            among=("horizontal", "vertical"),
        ),
    ),
    flip,
    ranks=(3,),
    gives_views=True,
)
CUTOUT = Augmentation(
    "cutout",
    "hides a random patch of each image or signal",
    (Real("fraction", "size of the hidden patch, as a fraction of each side", 0.25, most=1),),
    cutout,
    ranks=(2, 3),
)
MIXUP = Augmentation(
    "mixup",
    "blends pairs of examples, and their targets",
    (Real("alpha", "strength of mixup; near 0 there is little blending", 0.2, least=0.001),),
    mixup,
)
NOISE = Augmentation(
    "noise",
    "adds random noise to every input value",
    (Real("level", "standard deviation of the noise, as a fraction of the data's", 0.1),),
    noise,
)
SHIPPED_AUGMENTATIONS = (SHIFT, FLIP, CUTOUT, MIXUP, NOISE)
