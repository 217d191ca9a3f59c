"""The archive of MAP-Elites: a grid over two properties of a network, such as its size and depth.

Each cell of the grid keeps the fittest network that has fallen into it, which is called its elite.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np

from denser.search.candidate import Ranked, rank
from denser.search.settings import SIZES
from denser.search.space import Space
from denser.search.survey import survey

if TYPE_CHECKING:
    import pandas as pd

# The settings of an archive, with their defaults.
GRID: dict[str, Any] = {
    "x_axis": "parameters",
    "y_axis": "layers",
    "cells": 8,
    "x_range": None,
    "y_range": None,
}


class Scored(Ranked, Protocol):
    """What an archive needs to know of a network. A `Member` and an `Individual` both have it."""

    @property
    def scores(self) -> Mapping[str, float]: ...
    @property
    def fitness(self) -> float | None: ...


Elite = TypeVar("Elite", bound=Scored)


def value_of(network: Scored, name: str) -> float:
    """Return the size or the score of a `network` that has this `name`."""
    return getattr(network, name) if name in SIZES else network.scores[name]


@dataclass(frozen=True)
class Axis:
    """One side of the grid, which divides the values from `low` to `high` into `cells`."""

    name: str
    low: float
    high: float
    cells: int

    @cached_property
    def edges(self) -> np.ndarray:
        """The borders of the cells. Parameters and FLOPs are divided on a logarithmic scale."""
        is_logarithmic = self.name in ("parameters", "flops") and self.low > 0
        spaced = np.geomspace if is_logarithmic else np.linspace
        return spaced(self.low, self.high, self.cells + 1)

    def index(self, network: Scored) -> int:
        """The number of the cell for a `network`. The outer cells also take the values beyond."""
        return int(self.edges[1:-1].searchsorted(value_of(network, self.name), side="right"))


class Archive(Generic[Elite]):
    """The fittest network of each cell of a grid.

    Attributes:
        x: The horizontal axis, with its `name` and the `edges` of its cells.
        y: The vertical axis.
        elites: The network in each filled cell, by the cell's column and row, counted from 0.
    """

    def __init__(self, x: Axis, y: Axis, networks: Iterable[Elite]) -> None:
        self.x, self.y = x, y
        self.elites: dict[tuple[int, int], Elite] = {}
        for network in networks:
            cell = self.cell_of(network)
            self.elites[cell] = min(self.elites.get(cell, network), network, key=rank)

    def cell_of(self, network: Scored) -> tuple[int, int]:
        """The column and the row of the cell into which a `network` falls."""
        return self.x.index(network), self.y.index(network)

    @property
    def coverage(self) -> float:
        """The fraction of the cells that are filled."""
        return len(self.elites) / (self.x.cells * self.y.cells)

    def qd_score(self, offset: float = 0) -> float:
        """The quality-diversity score: the sum of the elites' scores.

        Args:
            offset: It is subtracted from each score. Where scores can be negative, give the lowest
                possible one, so that filling a cell always raises the sum.
        """
        return sum((elite.score or 0) - offset for elite in self.elites.values())

    def table(self) -> "pd.DataFrame":
        """A DataFrame with one row for each filled cell."""
        import pandas as pd

        axes = self.x.name, self.y.name
        rows = [
            (*cell, one.id, one.fitness, *(value_of(one, name) for name in axes))
            for cell, one in sorted(self.elites.items())
        ]
        taken = ["column", "row", "id", "fitness"]
        return pd.DataFrame(rows, columns=taken + [f"score_{a}" if a in taken else a for a in axes])

    def __repr__(self) -> str:
        cells = self.x.cells * self.y.cells
        return (
            f"<Archive over {self.x.name} and {self.y.name}: {len(self.elites)} of {cells} cells>"
        )


def axes_for(space: Space, settings: Mapping[str, Any], first: Sequence[Scored]) -> list[Axis]:
    """Return the two axes that the `settings` describe. `first` is generation 0."""
    grid, axes = GRID | dict(settings), []
    for name, given in (grid["x_axis"], grid["x_range"]), (grid["y_axis"], grid["y_range"]):
        usual = size_range(space, name) if name in SIZES else score_range(first, name)
        (low, high), cells = given or usual, grid["cells"]
        if name == "layers":  # Every cell holds the same number of whole values.
            values = int(high) - int(low) + 1
            width = -(-values // cells)
            cells = -(-values // width)
            low, high = int(low), int(low) + cells * width
        axes.append(Axis(name, low, high, cells) if low < high else Axis(name, low, low + 1, 1))
    return axes


@lru_cache(maxsize=64)
def size_range(space: Space, name: str) -> tuple[float, float]:
    """The smallest and largest size in a sample of the `space`, which is the same for any seed."""
    networks = [one.network for one in survey(space, 300, "full").valid]
    sizes = [len(one.layers) if name == "layers" else getattr(one, name) for one in networks]
    return min(sizes, default=1), max(sizes, default=1)


def score_range(first: Sequence[Scored], name: str) -> tuple[float, float]:
    """The range of a score in generation 0, made twice as wide, since evolution will widen it."""
    values = [value_of(network, name) for network in first] or [0]
    low, high = min(values), max(values)
    margin = (high - low) / 2 or abs(high) / 2 or 0.5
    return max(low - margin, 0) if low >= 0 else low - margin, high + margin
