"""The shipped grammar that suits some data."""

from denser.data import DataInfo
from denser.search.budget import is_small


def default_grammar(data: DataInfo) -> str:
    """Its name. Small data needs networks that cannot learn it by heart."""
    if data.source == "mnist1d":
        return "mnist1d"
    name = {1: "table", 2: "signal"}.get(len(data.shape), "grid")
    return "small-signal" if name == "signal" and is_small(data.sizes[1]) else name
