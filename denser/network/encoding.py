"""Encoding, the reverse of decoding: finds the genes that produce a given network."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from denser.genotype import Genotype, Skip, Unit
from denser.genotype.decoding import decode, decode_unit, has_layers, kinds_of
from denser.genotype.sampling import grow
from denser.grammar import Grammar, NonTerminal, Span
from denser.grammar.structure import outer_calls
from denser.network.explaining import explain, wrong_length
from denser.network.matching import Misfit, Target
from denser.network.network import with_skips
from denser.network.parsing import Derived, Parser
from denser.network.part import IMAGE, Part
from denser.network.phenotype import DEFAULT_LEARNING, Phenotype, load_phenotype, reading_order
from denser.network.reading import read_parts
from denser.network.wiring import outermost

OUTPUT_ACTIVATIONS = ("softmax", "sigmoid", "linear")


def encode(grammar: Grammar, network: str | Path | Phenotype) -> Genotype:
    """Return a genotype of the `grammar` that produces this `network`, or raise a `Misfit`."""
    network = getattr(network, "phenotype", network)  # of an individual, or a `Network`
    phenotype = network if isinstance(network, Phenotype) else load_phenotype(network)[1]
    if (act := phenotype.layers[-1].given.get("act", "linear")) not in OUTPUT_ACTIVATIONS:
        raise Misfit(
            f"The last layer has act:{act}, so it looks like a hidden layer. Add layer:fc as the"
            " output layer. Its size and activation are taken from the data."
        )
    parts, modules = phenotype.parts, outer_calls(grammar.rules, grammar.modules)
    usual = Unit(0, grow(grammar, modules[-1].name, Middle()))
    learns = any(opener == "learning" for opener, _ in kinds_of(grammar, usual))
    added: list[list[Derived | Unit]] = []  # the learning module, if the network leaves it open
    if not learns:
        if phenotype.learning != DEFAULT_LEARNING:
            head = phenotype.learning.head
            raise Misfit(f"The grammar cannot produce {head}, because it has no learning unit.")
        parts = parts[:-1]
    elif phenotype.learning == DEFAULT_LEARNING and not modules[-1].least:
        parts, modules, added = parts[:-1], modules[:-1], [[]]
    elif phenotype.learning is DEFAULT_LEARNING:
        parts, modules, added = parts[:-1], modules[:-1], [[usual]]

    skips = skips_between_layers(phenotype.layers)
    after = {skip.source + 1 for skip in skips}  # where the next unit's first layer is
    chain = outermost(parts, range(len(parts)))
    starts = {skip.target for skip in skips} | {n for n in chain if parts[n].first(n) in after}
    found = find_units(grammar, parts, len(phenotype.layers) - 1, modules, starts)

    ids = count(1)
    units = tuple(tuple(Unit(next(ids), one.genes) for one in module) for module in found + added)
    ends = [one.end.position for module in found for one in module]
    place = {item: bisect_right(ends, at) for at, item in enumerate(reading_order(parts))}
    place[IMAGE] = IMAGE
    return Genotype(
        units, frozenset(Skip(place[source], place[target]) for source, target in skips)
    )


class Middle(Random):
    """Replaces random choices by the first alternative, and by the middle of each range."""

    def choice(self, seq: Any) -> Any:
        return seq[0]

    def randint(self, a: int, b: int) -> int:
        return (a + b) // 2

    def uniform(self, a: float, b: float) -> float:
        return (a + b) / 2


def skips_between_layers(layers: Sequence[Part]) -> list[Skip]:
    """Return the skip connections that the `input:` keys of these `layers` describe."""
    skips, chain = [], outermost(layers, range(len(layers)))
    for index in chain:
        sources, previous = layers[index].inputs(index), layers[index].first(index) - 1
        others = set(sources) - {previous}
        if len(others) != len(sources) - 1 or not others <= {IMAGE, *chain}:
            raise Misfit(
                f"No genes can give layer {index + 1} its input:{layers[index].given['input']}."
                " The list must include the previous layer, must not repeat a layer, and must not"
                " name a layer inside a parallel path."
            )
        skips += [Skip(source, index) for source in others]
    return skips


def find_units(
    grammar: Grammar,
    parts: Sequence[Part],
    output: int | None,
    modules: Sequence[NonTerminal],
    unit_starts: Collection[int] = (),
    layers_before: int | None = None,
) -> list[list[Derived]]:
    """Return, for each module, the units that produce these `parts`, or raise a `Misfit`.

    Units that give the same text word for word are preferred to units that only mean the same.
    """
    parser = Parser(grammar)

    def new_target(exact: bool = False) -> Target:
        return Target(parts, output, exact, unit_starts, layers_before)

    for exact in (True, False):
        target = new_target(exact)
        if found := parser.parse(target, modules):
            return found
    raise Misfit(explain(parser, modules, target.obstacles, new_target))


def translate(genotype: Genotype, old: Grammar, new: Grammar) -> Genotype:
    """Return the genotype that produces the same network in a changed grammar.

    A gene stores the number of an alternative, which may mean something else once the rules have
    changed. So each unit is decoded with the old grammar, and encoded with the new one. Units that
    share their genes still share them afterwards.

    Args:
        genotype: A genotype of the old grammar.
        old: The grammar that it belongs to.
        new: The changed grammar.

    Raises:
        denser.Misfit: If the network is not valid in the new grammar.
    """
    if old == new:
        return genotype
    if old.continuations or new.continuations:  # some units are not whole layers
        words = decode(old, genotype)
        phenotype = Phenotype.parse(" ".join(map(str, words)))
        return encode(new, with_skips(phenotype, words, genotype.skips))
    output = [unit for unit in genotype.units if has_layers(old, unit)][-1]
    remaining = list(zip(old.modules, genotype.modules, strict=True))

    # Messages number the layers as the network's graph does, so each unit needs its first layer.
    parts: dict[int, list[Part]] = {}
    layers_before: dict[int, int] = {}
    layers = 0
    for unit in genotype.units:
        parts[unit.id] = read_parts(" ".join(map(str, decode_unit(old, unit))))
        layers_before.setdefault(unit.id, layers)
        layers += len(parts[unit.id])

    modules = []
    for module in outer_calls(new.rules, new.modules):
        match = next((pair for pair in remaining if pair[0].rule == module.name), None)
        units = remaining.pop(remaining.index(match))[1] if match else ()
        if not module.least <= len(units) <= module.most:
            raise Misfit(wrong_length(len(units), module))
        modules.append(
            tuple(
                translate_unit(one, parts[one.id], new, one == output, layers_before[one.id])
                for one in units
            )
        )
    for lost, units in remaining:
        if units:
            raise Misfit(f"The grammar no longer has the module <{lost.rule}>.")
    order = [unit.id for module in modules for unit in module]
    if genotype.skips and order != [unit.id for unit in genotype.units]:
        raise Misfit("The network has skip connections, and the order of the modules has changed.")
    return Genotype(tuple(modules), genotype.skips)


def translate_unit(
    unit: Unit, parts: Sequence[Part], new: Grammar, is_output: bool, layers_before: int
) -> Unit:
    """Return the `unit` with the genes that produce its `parts` in the `new` grammar."""
    module = NonTerminal(unit.rule, Span(0, 0, 0))
    output = len(parts) - 1 if is_output else None
    [[found]] = find_units(new, parts, output, [module], layers_before=layers_before)
    return Unit(unit.id, found.genes)
