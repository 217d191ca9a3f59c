"""DENSER's two levels, as frozen values.

The outer level is a list of units, grouped in modules. The inner level is a unit's genes: for each
rule, the alternatives that were chosen, in the order in which decoding meets them (dynamic
structured grammatical evolution, DSGE).

Nothing here can be changed. An operator builds a new genotype, so it cannot harm a parent.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from denser.grammar import Number


class Gene(NamedTuple):
    """One use of a rule: the alternative chosen, and the numbers for each of its blocks.

    The number of copies of a repeated rule counts as a block.
    """

    rule: str
    alternative: int
    values: tuple[tuple[Number, ...], ...] = ()

    def with_number(self, block: int, item: int, value: Number) -> "Gene":
        """The same gene, with `value` as number `item` of one `block`."""
        numbers = replaced(self.values[block], item, value)
        return self._replace(values=replaced(self.values, block, numbers))


def replaced(items: tuple, index: int, item: object) -> tuple:
    return (*items[:index], item, *items[index + 1 :])


@dataclass(frozen=True)
class Unit:
    """The genes of one or more layers, or of the learning algorithm.

    Where one `id` stands at several places of a genotype, those places share the unit: a mutation
    of it changes them all.
    """

    id: int
    genes: tuple[Gene, ...]

    @property
    def rule(self) -> str:
        """The start symbol."""
        return self.genes[0].rule


class Skip(NamedTuple):
    """A skip connection: the unit at place `target` also gets the output of place `source`."""

    source: int  # -1 is the network's input
    target: int

    def __str__(self) -> str:
        source = f"place {self.source + 1}" if self.source >= 0 else "the input"
        return f"the skip from {source} to place {self.target + 1}"


@dataclass(frozen=True)
class Genotype:
    """The units of each of the grammar's modules. Each feeds the next, and `skips` feed more."""

    modules: tuple[tuple[Unit, ...], ...]
    skips: frozenset[Skip] = frozenset()

    @property
    def units(self) -> list[Unit]:
        """All units in order. A unit's index here is its place."""
        return [unit for module in self.modules for unit in module]

    @property
    def distinct_units(self) -> list[Unit]:
        return list({unit.id: unit for unit in self.units}.values())

    @property
    def unused_id(self) -> int:
        return max((unit.id for unit in self.units), default=0) + 1

    def places(self, unit_id: int) -> list[int]:
        return [place for place, unit in enumerate(self.units) if unit.id == unit_id]

    def stretch(self, module: int) -> range:
        """The places of a module's units."""
        first = sum(map(len, self.modules[:module]))
        return range(first, first + len(self.modules[module]))

    def with_module(self, index: int, units: Iterable[Unit]) -> "Genotype":
        """Without skips, since places have moved: `skips.carry` brings them along."""
        return Genotype((*self.modules[:index], tuple(units), *self.modules[index + 1 :]))

    def with_unit(self, new: Unit) -> "Genotype":
        """Put `new` at every place that holds its id."""
        return Genotype(
            tuple(
                tuple(new if unit.id == new.id else unit for unit in module)
                for module in self.modules
            ),
            self.skips,
        )

    def to_json(self) -> dict[str, Any]:
        """Plain data in which a shared unit stands once."""
        return {
            "modules": [[unit.id for unit in module] for module in self.modules],
            "units": {str(unit.id): unit.genes for unit in self.units},
            "skips": sorted(self.skips),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Genotype":
        units = {
            int(id): Unit(int(id), tuple(Gene(r, a, tuple(map(tuple, v))) for r, a, v in genes))
            for id, genes in stored["units"].items()
        }
        modules = tuple(tuple(units[id] for id in module) for module in stored["modules"])
        return cls(modules, frozenset(Skip(*ends) for ends in stored["skips"]))


@dataclass(frozen=True)
class Change:
    """Provenance: what one operator did."""

    operator: str
    sentence: str
    units: tuple[int, ...] = ()  # the ids of the units that it made, moved or changed
    gene: int | None = None  # for the inner level: the index in that unit's genes
    place: int | None = None  # for an inserted unit: where it stands in the child
