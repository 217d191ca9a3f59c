"""Pareto fronts: comparing networks by several objectives at once.

A point has one value for each objective, and higher values are always better here. A point a
*dominates* a point b if a is at least as good in every objective, and better in at least one:

    a[i] ≥ b[i] for all i,  and  a[i] > b[i] for some i

The *Pareto front* consists of the points that no other point dominates.
"""

from collections.abc import Sequence

import moocore
import numpy as np

Points = Sequence[Sequence[float]] | np.ndarray


def front(points: Points) -> list[int]:
    """Return the indices of the points on the Pareto front, in ascending order."""
    values, found = np.asarray(points, dtype=float), list[int]()
    # In descending lexicographic order, a point comes after every point that dominates it. So the
    # first remaining point is on the front. Take it, and drop the points that it dominates.
    left = np.lexsort(-values.T[::-1]) if len(values) else np.array([])
    while len(left):
        found.append(int(left[0]))
        best, others = values[left[0]], values[left[1:]]
        left = left[1:][(others > best).any(axis=1) | (others == best).all(axis=1)]
    return sorted(found)


def fronts(points: Points) -> list[list[int]]:
    """Non-dominated sorting: the Pareto front, then the front of the other points, and so on."""
    values, left, found = np.asarray(points, dtype=float), np.arange(len(points)), []
    while len(left):
        best = front(values[left])
        found.append(left[best].tolist())
        left = np.delete(left, best)
    return found


def crowding(points: Points) -> list[float]:
    """Return the crowding distance of each point of a front. It is large for an isolated point.

    For each objective, sort the points, and measure the gap between a point's two neighbours:

        distance = Σ over the objectives of (next value - previous value) / (highest - lowest)

    The two extreme points of each objective get an infinite distance, so they are preferred.
    """
    values = np.asarray(points, dtype=float)
    distances = np.zeros(len(values))
    for column in values.T:
        order = np.argsort(column, kind="stable")
        if span := np.ptp(column):
            distances[order[1:-1]] += (column[order[2:]] - column[order[:-2]]) / span
            distances[order[[0, -1]]] = np.inf
    return distances.tolist()


def hypervolume(points: Points, reference: Sequence[float]) -> float:
    """Return the volume of the region that the `points` dominate, up to a `reference` point.

    The reference is worse than the points. Each point spans a box with it, and the hypervolume is
    the volume of the union of these boxes. With two objectives, that is the area under a staircase.
    """
    points = np.reshape(points, (-1, len(reference)))
    return float(moocore.hypervolume(points, ref=reference, maximise=True))


def added_volume(points: np.ndarray, new: np.ndarray) -> float:
    """Return how much a `new` point adds to the hypervolume of `points`, measured from the origin.

    It adds the volume of its own box, minus the part of that box which is already dominated. Few
    points matter inside the box, so this is much faster than computing the whole hypervolume again.
    """
    inside = np.minimum(points, new)
    if len(inside):
        inside = moocore.filter_dominated(inside, maximise=True)
    return float(new.prod()) - hypervolume(inside, [0] * len(new))
