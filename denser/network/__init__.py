"""Networks: from a phenotype to a graph of layers with shapes, parameters and FLOPs.

`network.py` is the place to start. The package also compares two networks (`diff.py`), checks size
limits (`limits.py`), and finds the genes of a given network (`encoding.py`).
"""

from denser.network.diff import Difference, compare
from denser.network.encoding import translate
from denser.network.limits import Limits
from denser.network.matching import Misfit
from denser.network.network import Fault, Layer, Network
from denser.network.part import IMAGE, Part
from denser.network.phenotype import Phenotype, load_phenotype

__all__ = [
    "IMAGE",
    "Difference",
    "Fault",
    "Layer",
    "Limits",
    "Misfit",
    "Network",
    "Part",
    "Phenotype",
    "compare",
    "load_phenotype",
    "translate",
]
