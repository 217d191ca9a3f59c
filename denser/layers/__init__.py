"""What the words of a grammar mean: every kind of layer, join and optimiser, with its keys."""

from denser.layers.joins import JOINS
from denser.layers.keys import Key, Properties, Times, defaults
from denser.layers.kind import DATA_KINDS, Cost, DoesNotFit, Join, Kind, LayerKind, Optimiser, Shape
from denser.layers.registry import (
    LAYERS,
    NOUNS,
    OPENERS,
    OPTIMISERS,
    find_kind,
    own_layers,
    register_layer,
    stand_in,
    unknown_kind,
)

__all__ = [
    "DATA_KINDS",
    "JOINS",
    "LAYERS",
    "NOUNS",
    "OPENERS",
    "OPTIMISERS",
    "Cost",
    "DoesNotFit",
    "Join",
    "Key",
    "Kind",
    "LayerKind",
    "Optimiser",
    "Properties",
    "Shape",
    "Times",
    "defaults",
    "find_kind",
    "own_layers",
    "register_layer",
    "stand_in",
    "unknown_kind",
]
