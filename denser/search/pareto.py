"""Trading objectives off. A point has one value for each objective, and higher is always better."""

from collections.abc import Sequence

import moocore
import numpy as np

Points = Sequence[Sequence[float]] | np.ndarray


def front(points: Points) -> list[int]:
    """The indices of the points that no other dominates, in their order.

    One point dominates another if it is no worse in any objective, and better in one.
    """
    values, found = np.asarray(points, dtype=float), list[int]()
    # In this order a point comes after all that dominate it, so the first that is left is safe.
    left = np.lexsort(-values.T[::-1]) if len(values) else np.array([])
    while len(left):
        found.append(int(left[0]))
        best, others = values[left[0]], values[left[1:]]
        left = left[1:][(others > best).any(axis=1) | (others == best).all(axis=1)]
    return sorted(found)


def fronts(points: Points) -> list[list[int]]:
    """Non-dominated sorting: the front, then the front of the rest, and so on."""
    values, left, found = np.asarray(points, dtype=float), np.arange(len(points)), []
    while len(left):
        best = front(values[left])
        found.append(left[best].tolist())
        left = np.delete(left, best)
    return found


def crowding(points: Points) -> list[float]:
    """How much room each point of a front has between its neighbours. The ends have infinite."""
    values = np.asarray(points, dtype=float)
    room = np.zeros(len(values))
    for column in values.T:
        order = np.argsort(column, kind="stable")
        if span := np.ptp(column):
            room[order[1:-1]] += (column[order[2:]] - column[order[:-2]]) / span
            room[order[[0, -1]]] = np.inf
    return room.tolist()


def hypervolume(points: Points, reference: Sequence[float]) -> float:
    """The volume that the points dominate, counted from a `reference` that is worse than them."""
    points = np.reshape(points, (-1, len(reference)))
    return float(moocore.hypervolume(points, ref=reference, maximise=True))


def added_volume(points: np.ndarray, new: np.ndarray) -> float:
    """How much a `new` point adds to the hypervolume of the `points`, counted from the origin.

    That is its own box, less the part that is dominated already. Few points matter inside that
    box, so this is much faster than computing the whole hypervolume again.
    """
    inside = np.minimum(points, new)
    if len(inside):
        inside = moocore.filter_dominated(inside, maximise=True)
    return float(new.prod()) - hypervolume(inside, [0] * len(new))
