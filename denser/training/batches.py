"""Batches of examples: their order, their targets and their augmentation."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
from numpy.random import Generator

from denser.errors import DenserError
from denser.layers import AUGMENTATIONS
from denser.layers.kind import Batch
from denser.network import Network, Part
from denser.training.model import standardised_targets
from denser.user_code import naming_the_line

PIECES = 8  # With overlap, the GPU waits only until the first of so many pieces is ready.


def forward_batch_size(network: Network) -> int:
    """As many examples as keep one forward pass near 40 MB."""
    return min(max(10_000_000 // network.activations, 8), 512)


def shuffled(y: np.ndarray, rng: Generator, balance: bool) -> np.ndarray:
    """The examples of an epoch. To `balance` the classes, those of a rare one come more often."""
    if not balance:
        return rng.permutation(len(y))
    classes = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
    each = math.ceil(len(y) / len(classes))
    return rng.permutation(np.concatenate([np.resize(rows, each) for rows in classes]))


def in_pieces(
    cut: Callable[[range], Batch], numbers: range, overlap: bool
) -> Iterator[tuple[range, Batch]]:
    """Cut the batches with these `numbers`, and yield each piece of the range with its batches.

    With `overlap`, a second thread cuts the later pieces while the caller trains on the earlier.
    """
    if not overlap:
        yield numbers, cut(numbers)
        return
    size = math.ceil(len(numbers) / PIECES)
    pieces = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    with ThreadPoolExecutor(1) as thread:
        yield from zip(pieces, thread.map(cut, pieces), strict=True)


def targets_for(model: keras.Model, y: np.ndarray, smoothing: float) -> np.ndarray:
    """What the model should output for batches `y`: a standardised number, or a one-hot row."""
    if (classes := model.output.shape[1]) == 1:
        return standardised_targets(model, y.ravel()).reshape(*y.shape, 1)
    targets = np.full((y.size, classes), smoothing / classes, dtype=np.float32)
    targets[np.arange(y.size), y.ravel()] += 1 - smoothing
    return targets.reshape(*y.shape, classes)


def augmented(x: np.ndarray, y: np.ndarray, parts: Sequence[Part], rng: Generator) -> Batch:
    """Apply the augmentations of these `parts` to one batch, one after the other."""
    for part in parts:
        shapes = x.shape, y.shape
        apply = AUGMENTATIONS[part.kind].apply
        with naming_the_line(f"augmentation {part.kind}", apply):
            result = apply(x, y, rng, part.properties)
            if not isinstance(result, tuple) or tuple(map(np.shape, result)) != shapes:
                raise DenserError("It must return x, y, each in the shape in which it was given.")
        x, y = (np.asarray(values, np.float32) for values in result)
    return x, y
