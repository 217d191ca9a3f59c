"""The genotype: the description of a network that evolution works on.

DENSER's genotype has two levels. The outer level is a list of units, grouped into modules, and it
decides how many layers a network has and in which order. The inner level is the list of genes
within each unit, and it decides the details of those layers. The inner level is known as dynamic
structured grammatical evolution (DSGE).

All classes here are immutable. An operator builds a new genotype, so it cannot damage a parent.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from denser.grammar import Number
from denser.wording import ordinal


class Gene(NamedTuple):
    """One choice: the alternative that was chosen for a rule, together with its numbers.

    For the rule `<pool> ::= layer:pool-avg | layer:pool-max [kernel-size,int,1,2,4]`, the gene
    `Gene("pool", 1, ((3,),))` stands for `layer:pool-max kernel-size:3`.

    Attributes:
        rule: The name of the rule.
        alternative: The index of the chosen alternative, counted from 0.
        values: One tuple of numbers for each range in that alternative. If the alternative repeats
            a rule, as in `<stage> ::= <cell>{1,3}`, the number of repetitions is stored here too.
    """

    rule: str
    alternative: int
    values: tuple[tuple[Number, ...], ...] = ()

    def with_number(self, block: int, item: int, value: Number) -> "Gene":
        """Return a copy of the gene in which number `item` of the range `block` is `value`."""
        numbers = replaced(self.values[block], item, value)
        return self._replace(values=replaced(self.values, block, numbers))


def replaced(items: tuple, index: int, item: object) -> tuple:
    """Return a copy of `items` that has `item` at `index`."""
    return (*items[:index], item, *items[index + 1 :])


@dataclass(frozen=True)
class Unit:
    """One building block of a genotype: the genes of one or more layers, or of the training.

    The same unit can stand at several places in a genotype. These copies have the same `id`, and
    a mutation of the unit changes all of them.

    Attributes:
        id: The number that identifies the unit within its genotype.
        genes: The genes, in the order in which decoding reads them.
    """

    id: int
    genes: tuple[Gene, ...]

    @property
    def rule(self) -> str:
        """The name of the rule from which decoding starts."""
        return self.genes[0].rule


class Skip(NamedTuple):
    """A skip connection: the unit at place `target` also receives the output of place `source`.

    A place is an index into `Genotype.units`. A `source` of -1 means the input of the network.
    """

    source: int
    target: int

    def __str__(self) -> str:
        source = f"the {ordinal(self.source + 1)} unit" if self.source >= 0 else "the input"
        return f"the skip connection from {source} to the {ordinal(self.target + 1)} unit"


@dataclass(frozen=True)
class Genotype:
    """A list of units, grouped into modules. Each unit passes its output to the next unit.

    Attributes:
        modules: For each module of the grammar, the units that it holds.
        skips: Extra connections, which bypass one or more units.
    """

    modules: tuple[tuple[Unit, ...], ...]
    skips: frozenset[Skip] = frozenset()

    @property
    def units(self) -> list[Unit]:
        """All units in order. The index of a unit in this list is called its place."""
        return [unit for module in self.modules for unit in module]

    @property
    def distinct_units(self) -> list[Unit]:
        """All units in order, with a copied unit listed only once."""
        return list({unit.id: unit for unit in self.units}.values())

    @property
    def unused_id(self) -> int:
        """An id that no unit of this genotype has, for a new unit."""
        return max((unit.id for unit in self.units), default=0) + 1

    def places(self, unit_id: int) -> list[int]:
        """Return the places at which the unit with this `unit_id` stands."""
        return [place for place, unit in enumerate(self.units) if unit.id == unit_id]

    def stretch(self, module: int) -> range:
        """Return the places of the units in the `module` with this index."""
        first = sum(map(len, self.modules[:module]))
        return range(first, first + len(self.modules[module]))

    def with_module(self, index: int, units: Iterable[Unit]) -> "Genotype":
        """Return a copy in which the module at `index` holds these `units`.

        The copy has no skip connections, because the units may have moved to other places.
        The function `skips.carry` adds them again.
        """
        return Genotype((*self.modules[:index], tuple(units), *self.modules[index + 1 :]))

    def with_unit(self, new: Unit) -> "Genotype":
        """Return a copy in which the unit `new` replaces every unit that has the same id."""
        return Genotype(
            tuple(
                tuple(new if unit.id == new.id else unit for unit in module)
                for module in self.modules
            ),
            self.skips,
        )

    def to_json(self) -> dict[str, Any]:
        """Return the genotype as plain data that can be saved. A copied unit is saved once."""
        return {
            "modules": [[unit.id for unit in module] for module in self.modules],
            "units": {str(unit.id): unit.genes for unit in self.units},
            "skips": sorted(self.skips),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Genotype":
        """Rebuild a genotype from the `stored` result of `to_json`."""
        units = {
            int(id): Unit(int(id), tuple(Gene(r, a, tuple(map(tuple, v))) for r, a, v in genes))
            for id, genes in stored["units"].items()
        }
        modules = tuple(tuple(units[id] for id in module) for module in stored["modules"])
        return cls(modules, frozenset(Skip(*ends) for ends in stored["skips"]))


@dataclass(frozen=True)
class Change:
    """A record of what one operator did to make a child.

    Attributes:
        operator: The name of the operator, such as "add-unit".
        sentence: A description of the change, for people to read.
        units: The ids of the units that the operator added, removed or changed.
        gene: If one gene was changed, its index within its unit.
        place: If a unit was inserted, its place in the child.
        cuts: For DENSER's two crossovers, pairs of a module's index and a position in that
            module. From that position on, the module's units come from the second parent.
    """

    operator: str
    sentence: str
    units: tuple[int, ...] = ()
    gene: int | None = None
    place: int | None = None
    cuts: tuple[tuple[int, int], ...] = ()
