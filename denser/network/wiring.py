"""Works out which layers feed which, in a phenotype with parallel paths and skip connections."""

from collections.abc import Sequence
from typing import NamedTuple

from denser.network.part import IMAGE, Part


class Wires(NamedTuple):
    """How one layer is connected."""

    inputs: tuple[int, ...]  # for a join: the last layer of each of its paths
    entry: tuple[int, ...]  # for a join: what feeds its paths. Otherwise its inputs.
    within: int | None  # the innermost join that has it in a path


def outermost(layers: Sequence[Part], stretch: range) -> list[int]:
    """Return the layers of a `stretch` that are not inside one of its blocks, in order."""
    found, index = [], stretch.stop - 1
    while index >= stretch.start:
        found.append(index)
        index = layers[index].first(index) - 1
    return found[::-1]


def is_made_of_neurons(layers: Sequence[Part]) -> bool:
    """Whether the `layers` are single neurons and then the output layer, and nothing else."""
    hidden = layers[:-1]
    is_plain = all("input" not in part.given for part in layers)
    return (
        bool(hidden) and all(p.is_neuron for p in hidden) and layers[-1].kind == "fc" and is_plain
    )


def wiring(layers: Sequence[Part]) -> list[Wires]:
    """Return the connections of each of the `layers`."""
    if is_made_of_neurons(layers):  # They stand side by side, and all feed the output layer.
        neurons = tuple(range(len(layers) - 1))
        return [Wires((IMAGE,), (IMAGE,), None) for _ in neurons] + [Wires(neurons, neurons, None)]
    entries = [part.inputs(index) for index, part in enumerate(layers)]
    ends: dict[int, tuple[int, ...]] = {}
    within: dict[int, int] = {}
    for index, part in reversed(list(enumerate(layers))):  # outer joins first
        if part.paths:
            ends[index] = tuple(path[-1] for path in part.stretches(index))
            for path in part.stretches(index):
                members = outermost(layers, path)
                entries[members[0]] = entries[index]
                within |= dict.fromkeys(members, index)
    return [Wires(ends.get(n, entry), entry, within.get(n)) for n, entry in enumerate(entries)]
