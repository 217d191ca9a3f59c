"""One part of a phenotype: a layer, a join of paths, or the learning algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from denser.layers import JOINS, OPENERS, Kind, Properties, defaults

IMAGE = -1  # the network's input, in a layer's list of inputs


@dataclass(frozen=True)
class Part:
    """One layer, the join of some paths, or the learning algorithm.

    In a list of layers, a join comes after its paths, as it does in the flow of data.
    """

    opener: str  # "layer", "join" or "learning"
    kind: str
    given: dict[str, str]  # the keys as they were written
    words: range = field(default=range(0), compare=False)  # its stretch of the phenotype's words
    paths: tuple[int, ...] = ()  # of a join: how many layers each has

    @property
    def definition(self) -> Kind:
        return JOINS[self.kind] if self.paths else OPENERS[self.opener][self.kind]

    @property
    def properties(self) -> Properties:
        """All its keys with their values, defaults included."""
        keys = self.definition.keys
        given = {key.name: key.read(self.given[key.name]) for key in keys if key.name in self.given}
        return defaults(keys) | given

    @property
    def head(self) -> str:
        """Its first word, such as `layer:conv` or `sum`."""
        return self.kind if self.paths else f"{self.opener}:{self.kind}"

    def first(self, index: int) -> int:
        """Where it begins as layer `index`: for a join, at the first layer of its paths."""
        return index - sum(self.paths)

    def stretches(self, index: int) -> list[range]:
        """The layers of each of its paths, as layer `index`."""
        bounds = accumulate(self.paths, initial=self.first(index))
        return [range(start, stop) for start, stop in pairwise(bounds)]

    def inputs(self, index: int) -> tuple[int, ...]:
        """What feeds it, or its paths, as layer `index`: the layer before, or its `input:`."""
        return tuple(int(n) for n in self.given.get("input", str(self.first(index) - 1)).split(","))

    def fed_by(self, sources: Sequence[int], index: int) -> "Part":
        """The same layer with other inputs, as layer `index`."""
        given = {key: value for key, value in self.given.items() if key != "input"}
        if list(sources) != [self.first(index) - 1]:
            given["input"] = ",".join(map(str, sources))
        return replace(self, given=given)

    def __str__(self) -> str:
        keys = (f"{key}:{value}" for key, value in self.given.items())
        return " ".join([self.head, *keys])
