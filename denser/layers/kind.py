"""What defines a kind of layer, a join of paths, an augmentation and an optimiser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from denser.fingerprints import fingerprint
from denser.layers.keys import Key, Properties

# Without the batch axis, channels last: (28, 28, 1) is an image, (500, 3) a signal, (9,) a vector.
Shape = tuple[int, ...]

Batch = tuple[np.ndarray, np.ndarray]  # some examples, and their targets

# What data of each rank is called.
DATA_KINDS = {1: "table", 2: "signal", 3: "image"}

OWN, MISSING = "own", "missing"  # the families of registered kinds, and of their stand-ins
PRETRAINED = "pretrained"  # the family of a frozen stem

# Other tools' names for keys. A kind's own key of the same name comes first.
ALIASES = {
    "out-channels": "num-filters",
    "kernel-size": "filter-shape",
    "out-features": "num-units",
    "strides": "stride",
    "activation": "act",
    "alpha": "rho",
    "lr-weights": "lr",
    "dilation-rate": "dilation",
    "batch-normalization": "batch-normalisation",
}


def plain(name: str) -> str:
    """Hyphens and underscores read alike."""
    return name.replace("_", "-")


class KeyValues(Properties):
    """The values of a layer's keys. A key can be spelled in any way that a grammar accepts."""

    def __missing__(self, key: str) -> Any:
        names, wanted = {plain(name): name for name in self}, plain(str(key))
        if name := names.get(wanted) or names.get(ALIASES.get(wanted, "")):
            return self[name]
        raise KeyError(f"This layer has no key {key}. Its keys are: {', '.join(self) or 'none'}.")

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default

    def __contains__(self, key: Any) -> bool:
        return self.get(key, ...) is not ...


class Cost(NamedTuple):
    parameters: int = 0  # the number of values that training changes
    flops: int = 0  # of one example's forward pass; a multiply-add counts as two
    statistics: int = 0  # values that are measured and not trained, as in batch normalisation
    arrays: int = 0  # how many arrays hold its parameters, such as a kernel and a bias
    inner_values: int = 0  # numbers that it holds for one example, beside its output
    frozen: int = 0  # pretrained values, which training does not change


class DoesNotFit(Exception):
    """Raised by a shape rule when the layer cannot take its input."""

    def __init__(self, detail: str, cause: str, key: str = "layer") -> None:
        super().__init__(detail)
        self.cause = cause  # completes "31% of the networks ..."
        self.key = key  # the key to blame


@dataclass(frozen=True)
class Kind:
    """A word that opens a part of a phenotype, with the keys that may follow it."""

    name: str
    summary: str
    keys: tuple[Key, ...]

    def key(self, name: str) -> Key | None:
        keys = self._keys_by_name
        return keys.get(plain(name)) or keys.get(ALIASES.get(plain(name), ""))

    @cached_property
    def _keys_by_name(self) -> dict[str, Key]:
        return {plain(key.name): key for key in self.keys}


@dataclass(frozen=True)
class LayerKind(Kind):
    """Everything that the checker, the pictures and the builder know about `layer:<name>`."""

    family: str  # picks the colour in pictures
    shape: Callable[[Shape, Properties], Shape]
    cost: Callable[[Shape, Properties], Cost]
    label: Callable[[Properties], tuple[str, str]]  # a title and a line of detail
    build: Callable[[Any, Any, Properties], Any]  # (keras, tensor, properties) -> tensor
    rank: int | None = None  # of the data that it needs: 3 for images, 2 for signals

    def suits(self, shape: Shape, has_sequence: bool = False) -> bool:
        """Whether the layer can be used on data whose examples have this `shape`.

        A row of a table can be read as a signal, so layers for signals also suit tables. They suit
        images too, if the grammar `has_sequence`, the layer that reads an image as a signal.
        """
        if self.rank == 2:
            return len(shape) < 3 or has_sequence
        return self.rank in (None, len(shape))

    @property
    def fingerprint(self) -> str:
        """The fingerprint of a user's `build` as it is now. It is empty for a shipped layer."""
        return fingerprint(self.build) if self.family == OWN else ""


@dataclass(frozen=True)
class Join(Kind):
    """A word such as `sum`, which makes one output of the paths that follow it."""

    shape: Callable[[Sequence[Shape]], Shape]
    flops: int  # for each number of the output, and each path beyond the first
    build: Callable[[Any, list[Any]], Any]  # (keras, the paths' tensors) -> tensor


@dataclass(frozen=True)
class Augmentation(Kind):
    """Everything that is known about `augment:<name>`."""

    apply: Callable[[np.ndarray, np.ndarray, np.random.Generator, Properties], Batch]
    ranks: tuple[int, ...] = (1, 2, 3)  # of the data that it works on
    gives_views: bool = False  # whether predictions may be averaged over its copies of an example
    family: str = ""  # OWN or MISSING, unless it is shipped

    @property
    def fingerprint(self) -> str:
        """The fingerprint of a user's `apply` as it is now. It is empty for a shipped one."""
        return fingerprint(self.apply) if self.family == OWN else ""


@dataclass(frozen=True)
class Optimiser(Kind):
    """Everything that is known about `learning:<name>`."""

    build: Callable[[Any, Properties], Any]  # (keras, properties) -> Keras optimiser
