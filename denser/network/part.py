"""One part of a phenotype: a layer, a join of paths, an augmentation or the learning settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

from denser.layers import JOINS, OPENERS, Kind, Properties, defaults
from denser.layers.kind import KeyValues
from denser.layers.registry import is_neuron

IMAGE = -1  # the network's input, in a layer's list of inputs


class HasKeys:
    """Lets you read a key as `layer["num-filters"]`, as the functions of `register_layer` do."""

    def __getitem__(self: Any, key: str) -> Any:
        return self.properties[key]

    def __contains__(self: Any, key: str) -> bool:
        return key in self.properties

    def get(self: Any, key: str, default: Any = None) -> Any:
        """Return the value of a `key`, or `default` if this kind of layer has no such key."""
        return self.properties.get(key, default)


@dataclass(frozen=True)
class Part(HasKeys):
    """One layer, the join of some parallel paths, an augmentation, or the learning settings.

    In a list of layers, a join comes after its paths, as it does in the flow of data. A part does
    not know its own position in that list, so some methods take it as `index`.
    """

    opener: str  # "layer", "join", "augment" or "learning"
    kind: str
    given: dict[str, str]  # the keys as they were written
    words: range = field(default=range(0), compare=False)  # the indices of its words
    paths: tuple[int, ...] = ()  # for a join: the number of layers in each parallel path

    @property
    def definition(self) -> Kind:
        """The definition of its kind, which lists the keys that it accepts."""
        return JOINS[self.kind] if self.paths else OPENERS[self.opener][self.kind]

    @property
    def properties(self) -> Properties:
        """All its keys with their values, defaults included."""
        keys = self.definition.keys
        given = {key.name: key.read(self.given[key.name]) for key in keys if key.name in self.given}
        return KeyValues(defaults(keys) | given)

    @property
    def is_layer(self) -> bool:
        """Whether it is a node of the network's graph, and not a setting of the training."""
        return self.opener in ("layer", "join")

    @property
    def is_neuron(self) -> bool:
        """Whether it is a single neuron, whose weights are written in the phenotype."""
        return self.opener == "layer" and is_neuron(self.kind)

    @property
    def head(self) -> str:
        """Its first word, such as `layer:conv` or `sum`."""
        return self.kind if self.paths else f"{self.opener}:{self.kind}"

    def first(self, index: int) -> int:
        """Return the index at which it begins. A join begins with the first layer of its paths."""
        return index - sum(self.paths)

    def stretches(self, index: int) -> list[range]:
        """For a join, return the indices of the layers in each parallel path."""
        bounds = accumulate(self.paths, initial=self.first(index))
        return [range(start, stop) for start, stop in pairwise(bounds)]

    def inputs(self, index: int) -> tuple[int, ...]:
        """Return the indices that feed it or its paths: its `input:`, or the layer before."""
        return tuple(int(n) for n in self.given.get("input", str(self.first(index) - 1)).split(","))

    def fed_by(self, sources: Sequence[int], index: int) -> "Part":
        """Return the same layer with these `sources` as its inputs."""
        given = {key: value for key, value in self.given.items() if key != "input"}
        if list(sources) != [self.first(index) - 1]:
            given["input"] = ",".join(map(str, sources))
        return replace(self, given=given)

    def __str__(self) -> str:
        keys = (f"{key}:{value}" for key, value in self.given.items())
        return " ".join([self.head, *keys])
