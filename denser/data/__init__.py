"""Named data sets and users' arrays, in stratified and seeded splits."""

from denser.data.data import DEFAULT_DATA, NAMED, Data, DataInfo
from denser.data.splits import Examples, Split, TrainingData

__all__ = ["DEFAULT_DATA", "NAMED", "Data", "DataInfo", "Examples", "Split", "TrainingData"]
