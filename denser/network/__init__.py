"""Phenotypes as graphs with shapes, parameters and FLOPs."""

from denser.network.diff import Difference, compare
from denser.network.limits import Limits
from denser.network.network import Fault, Layer, Network
from denser.network.phenotype import IMAGE, Part, Phenotype, load_phenotype

__all__ = [
    "IMAGE",
    "Difference",
    "Fault",
    "Layer",
    "Limits",
    "Network",
    "Part",
    "Phenotype",
    "compare",
    "load_phenotype",
]
