"""What differs between two networks, layer by layer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from denser.genotype import Change
from denser.network.network import Network
from denser.network.part import Part


@dataclass(frozen=True)
class Difference:
    """One row of a comparison between two networks.

    Attributes:
        status: What happened to the part.
        before: The index of the part in the first network, or None if it was added. Indices count
            the layers from 0, followed by the augmentations and the learning settings.
        after: Its index in the second network, or None if it was removed.
        keys: The changes of a changed part, such as "stride 1 → 2".
    """

    status: Literal["same", "changed", "added", "removed"]
    before: int | None
    after: int | None
    keys: tuple[str, ...] = ()


def compare(before: Network, after: Network, changes: Sequence[Change] = ()) -> list[Difference]:
    """Compare two networks, layer by layer.

    The layers are aligned in order, so that the pairs are as similar as possible.

    Args:
        before: The first network, such as a parent.
        after: The second network, such as its child.
        changes: The mutations that led from `before` to `after`, if they are known. When two
            neighbouring layers are equal, only these can tell which of them is new.

    Returns:
        One `Difference` for each part that is the same, changed, added or removed.
    """
    old, new = before.phenotype.parts, after.phenotype.parts
    old_units, new_units = before.units, after.units

    places = [change.place for change in changes if change.gene is None][-1:]
    inserted = [any(word.place in places for word in after.words_of(part)) for part in new]

    def worth(i: int, j: int) -> int:
        """Score a pair of parts. Between equally similar pairs, prefer parts of the same unit."""
        alike = 0 if inserted[j] else likeness(old[i], new[j])
        return alike and alike * (len(old) + 1) + (old_units[i] == new_units[j])

    rows = []
    for i, j in align(len(old), len(new), worth):
        if i is None or j is None:
            rows.append(Difference("added" if i is None else "removed", i, j))
        else:
            keys = changed_keys(old[i], new[j])
            rows.append(Difference("changed" if keys else "same", i, j, keys))
    return rows


def align(
    old: int, new: int, worth: Callable[[int, int], int]
) -> Iterator[tuple[int | None, int | None]]:
    """Pair the items of two lists in order, so that the pairs have the greatest total worth.

    Between equally good choices, the earlier items are paired.

    Args:
        old: The length of the first list.
        new: The length of the second list.
        worth: Scores a pair of indices. A pair that scores 0 is never made.

    Yields:
        Pairs of indices. An item without a partner is paired with None.
    """
    # best[i][j] is the greatest total that the items from i and from j onwards allow.
    best = [[0] * (new + 1) for _ in range(old + 1)]
    for i, j in product(reversed(range(old)), reversed(range(new))):
        best[i][j] = max(worth(i, j) + best[i + 1][j + 1], best[i + 1][j], best[i][j + 1])

    i = j = 0
    while i < old or j < new:
        alike = i < old and j < new and worth(i, j)
        if alike and best[i][j] == alike + best[i + 1][j + 1]:
            yield i, j
            i, j = i + 1, j + 1
        elif i < old and best[i][j] == best[i + 1][j]:
            yield i, None
            i += 1
        else:
            yield None, j
            j += 1


def likeness(old: Part, new: Part) -> int:
    """Score how similar two parts are. Parts of different families score 0, and are never paired.

    One equal pair scores more than two changed pairs.
    """
    if family(old) != family(new):
        return 0
    changes = len(changed_keys(old, new))
    return max(5 - changes, 1) if changes else 10


def family(part: Part) -> str:
    return part.kind if part.opener in ("layer", "augment") else part.opener


def changed_keys(old: Part, new: Part) -> tuple[str, ...]:
    before, after = {old.opener: old.kind} | old.given, {new.opener: new.kind} | new.given
    if len(old.paths) != len(new.paths):
        before["paths"], after["paths"] = str(len(old.paths)), str(len(new.paths))
    elif sum(old.paths) == sum(new.paths):  # else the added or removed layer shows it
        before["layers"], after["layers"] = ("+".join(map(str, p.paths)) for p in (old, new))
    return tuple(
        f"{key} {before.get(key, 'default')} → {after.get(key, 'default')}"
        for key in before | after
        if before.get(key) != after.get(key)
    )
