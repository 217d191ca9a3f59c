"""What a grammar's words mean: the registry of layer kinds and optimisers."""

from collections.abc import Mapping

from denser.layers.dense import BATCH_NORM, DROPOUT, FC
from denser.layers.keys import Key, Properties, defaults
from denser.layers.kind import Cost, DoesNotFit, Kind, LayerKind, Optimiser, Shape
from denser.layers.learning import ADAM, ADAMW, GRADIENT_DESCENT, RMSPROP
from denser.layers.spatial import CONV, POOLINGS

LAYERS = {kind.name: kind for kind in (CONV, *POOLINGS, FC, DROPOUT, BATCH_NORM)}
OPTIMISERS = {kind.name: kind for kind in (GRADIENT_DESCENT, ADAM, ADAMW, RMSPROP)}

# The two keys that open a new part of a phenotype, and the kinds that each can name.
OPENERS: dict[str, Mapping[str, Kind]] = {"layer": LAYERS, "learning": OPTIMISERS}
NOUNS = {"layer": "layer", "learning": "optimiser"}

__all__ = [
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
]
