"""Genotypes as rows of coloured tiles, one tile for each unit, to show what an operator did."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import zip_longest

from denser import Space
from denser.figures.network import colour_of
from denser.genotype import Change, Genotype, Unit
from denser.genotype.decoding import decode_unit, kind_names, kinds_of
from denser.layers.nas_bench import ARROWS
from denser.network import Layer
from denser.network.wiring import outermost


@dataclass(frozen=True)
class Tile:
    """One unit of a genotype.

    Attributes:
        unit: The unit itself.
        lines: What the unit decodes to, with one line for each layer.
        colour: A CSS class: that of the layer's family, or "first" or "second" for a parent.
        mark: What happened to the unit, such as "added" or "unused".
        words: The words of the unit that a mutation changed.
        follows_cut: Whether a one-point crossover cut the module just before this unit.
    """

    unit: Unit
    lines: tuple[str, ...]
    colour: str
    mark: str = ""
    words: tuple[str, ...] = ()
    follows_cut: bool = False


# The tiles of a genotype, in one list for each module.
Row = list[list[Tile]]
# A row in which None leaves a gap, so that its tiles line up with those of another row.
RowWithGaps = list[list[Tile | None]]


def tiles(space: Space, genotype: Genotype, colour: str = "") -> Row:
    """Make the row of a `genotype`. Without a `colour`, each tile has that of its first layer."""
    network, units = space.network(genotype), genotype.units
    layers_at: list[list[Layer]] = [[] for _ in units]
    for index in outermost(network.phenotype.layers, range(len(network.layers))):
        layer = network.layers[index]
        layers_at[network.words_of(layer.part)[0].place].append(layer)

    def tile(place: int) -> Tile:
        unit, layers = units[place], layers_at[place]
        if layers:
            lines = tuple(layer.label[0] for layer in layers)
            return Tile(unit, lines, colour or colour_of(layers[0]))
        if unit.rule in space.grammar.continuations:
            words = decode_unit(space.grammar, unit)
            lines = tuple(f"{ARROWS.get(word.key, word.key)}, {word.value}" for word in words)
            return Tile(unit, lines, colour or "plain")
        names = ", ".join(kind_names(space.grammar, unit))
        opener = kinds_of(space.grammar, unit)[0][0]
        titles = {"augment": f"augmentation, {names}", "learning": f"training, {names} optimiser"}
        # A network that is too long to be read has no layers, so its units only have names.
        return Tile(unit, (titles.get(opener, names),), colour or "plain")

    return [list(map(tile, genotype.stretch(module))) for module in range(len(genotype.modules))]


def with_cuts_marked(parents: Sequence[Row], crossover: Change) -> list[Row]:
    """Mark where a one-point `crossover` cut the rows of its `parents`."""
    rows = [list(map(list, row)) for row in parents]
    for row in rows:
        for module, cut in crossover.cuts:
            if cut:
                row[module][cut] = replace(row[module][cut], follows_cut=True)
    return rows


def with_unused_marked(parent: Row, crossover: Change) -> Row:
    """Mark the units of a `parent` that the first child of a `crossover` does not receive."""

    def marked(tile: Tile, module: int, position: int) -> Tile:
        is_used = not crossover.cuts or source(crossover, module, position) == tile.colour
        return tile if is_used else replace(tile, mark="unused")

    return [
        [marked(tile, module, position) for position, tile in enumerate(row)]
        for module, row in enumerate(parent)
    ]


def source(crossover: Change, module: int, position: int) -> str:
    """Say which parent gives the first child its unit at a `position` of a `module`."""
    cuts = dict(crossover.cuts)
    return "second" if module in cuts and position >= cuts[module] else "first"


def crossed_child(
    space: Space,
    child: Genotype,
    parents: Sequence[Genotype],
    crossover: Change,
    colours: Sequence[str] = ("first", "second"),
) -> Row:
    """Make the row of a `child`, with each unit in the colour of the parent that it came from.

    A user's own crossover records no cuts. Then a unit has the colour of a parent with its genes.
    """
    first, second = ({unit.genes for unit in parent.units} for parent in parents)

    def colour(tile: Tile, module: int, position: int) -> str:
        if crossover.cuts:
            return colours[source(crossover, module, position) == "second"]
        if tile.unit.genes in first:
            return colours[0]
        return colours[1] if tile.unit.genes in second else "plain"

    return [
        [replace(tile, colour=colour(tile, module, position)) for position, tile in enumerate(row)]
        for module, row in enumerate(tiles(space, child))
    ]


def mutated_rows(
    space: Space, before: Row, child: Genotype, mutations: Sequence[Change]
) -> list[RowWithGaps]:
    """Line up the row `before` some `mutations` with that of the `child`, and mark changes."""
    # A new unit can take over the id of a removed unit, but it is not the same unit.
    new_ids = {id for change in mutations if change.operator == "add-unit" for id in change.units}
    modules = [
        paired(space, old, new, new_ids)
        for old, new in zip(before, tiles(space, child, "new"), strict=True)
    ]
    return [[[pair[side] for pair in pairs] for pairs in modules] for side in (0, 1)]


def paired(
    space: Space, old: list[Tile], new: list[Tile], new_ids: set[int]
) -> list[tuple[Tile | None, Tile | None]]:
    """Pair the `old` and `new` tiles of one module by their ids, as a text diff pairs lines."""
    old_ids = [tile.unit.id for tile in old]
    child_ids = [None if tile.unit.id in new_ids else tile.unit.id for tile in new]
    pairs: list[tuple[Tile | None, Tile | None]] = []
    for kind, i, end_i, j, end_j in SequenceMatcher(None, old_ids, child_ids).get_opcodes():
        if kind == "equal":
            pairs += map(partial(compared, space), old[i:end_i], new[j:end_j])
        else:
            gone = [departed(tile, old_ids, child_ids) for tile in old[i:end_i]]
            came = [arrived(tile, old, child_ids) for tile in new[j:end_j]]
            pairs += zip_longest(gone, came)
    return pairs


def departed(tile: Tile, old_ids: list[int], child_ids: list[int | None]) -> Tile:
    """Mark a unit that is no longer at its position."""
    id = tile.unit.id
    return replace(tile, mark="removed" if child_ids.count(id) < old_ids.count(id) else "moved")


def arrived(tile: Tile, old: list[Tile], child_ids: list[int | None]) -> Tile:
    """Mark a unit that was not at its position before."""
    originals = [other for other in old if other.unit.id == tile.unit.id]
    if not originals or tile.unit.id not in child_ids:
        return replace(tile, mark="added")
    mark = "copy" if child_ids.count(tile.unit.id) > len(originals) else "moved"
    return replace(tile, mark=mark, colour=originals[0].colour)


def words_of(space: Space, unit: Unit) -> list[str]:
    """The words that a `unit` decodes to. Of a list of weights, only the first fits on a tile."""
    words = [str(word) for word in decode_unit(space.grammar, unit)]
    if space.grammar.has_weights:
        return [re.sub(",.*", ",…", word) for word in words]
    return words


def compared(space: Space, old: Tile, new: Tile) -> tuple[Tile, Tile]:
    """Mark two versions of the same unit with the words in which they differ."""
    new = replace(new, colour=old.colour)
    if old.unit.genes == new.unit.genes:
        return old, new
    if new.unit.rule in space.grammar.continuations:  # its tile already shows all its words
        return old, replace(new, mark="changed")
    before, after = (Counter(words_of(space, tile.unit)) for tile in (old, new))
    return (
        replace(old, words=tuple(before - after)),
        replace(new, words=tuple(after - before), mark="changed"),
    )
