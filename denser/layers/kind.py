"""What defines a kind of layer, and an optimiser."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from denser.layers.keys import Key, Properties

# Without the batch axis, channels last: (28, 28, 1) for an image, (128,) for a vector.
Shape = tuple[int, ...]


class Cost(NamedTuple):
    parameters: int = 0  # trainable weights
    flops: int = 0  # of one example's forward pass; a multiply-add counts as two
    statistics: int = 0  # weights that are measured, not trained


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
        return next((key for key in self.keys if key.name == name), None)


@dataclass(frozen=True)
class LayerKind(Kind):
    """Everything that the checker, the pictures and the builder know about `layer:<name>`."""

    family: str  # picks the colour in pictures
    shape: Callable[[Shape, Properties], Shape]
    cost: Callable[[Shape, Properties], Cost]
    label: Callable[[Properties], tuple[str, str]]  # a title and a line of detail
    build: Callable[[Any, Any, Properties], Any]  # (keras, tensor, properties) -> tensor


@dataclass(frozen=True)
class Optimiser(Kind):
    """Everything that is known about `learning:<name>`."""

    build: Callable[[Any, Properties], Any]  # (keras, properties) -> Keras optimiser
