"""What a grammar's words mean: the registry of layer kinds and optimisers."""

from denser.layers.keys import Key, Properties, defaults
from denser.layers.kind import DATA_KINDS, Cost, DoesNotFit, Kind, LayerKind, Optimiser, Shape
from denser.layers.registry import (
    LAYERS,
    NOUNS,
    OPENERS,
    OPTIMISERS,
    find_kind,
    own_layers,
    register_layer,
    stand_in,
)

__all__ = [
    "DATA_KINDS",
    "LAYERS",
    "NOUNS",
    "OPENERS",
    "OPTIMISERS",
    "Cost",
    "DoesNotFit",
    "Key",
    "Kind",
    "LayerKind",
    "Optimiser",
    "Properties",
    "Shape",
    "defaults",
    "find_kind",
    "own_layers",
    "register_layer",
    "stand_in",
]
