"""From a network to genes that give it: for a text, and from one grammar to another."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from denser.genotype import Genotype, Skip, Unit
from denser.genotype.decoding import decode_unit, kinds_of
from denser.genotype.sampling import grow
from denser.grammar import Grammar, NonTerminal, Span
from denser.grammar.structure import MOST_UNITS, outer_calls
from denser.network.matching import Misfit, Target
from denser.network.parsing import Derived, Parser
from denser.network.part import IMAGE, Part
from denser.network.phenotype import DEFAULT_LEARNING, Phenotype, load_phenotype, reading_order
from denser.network.reading import read_parts
from denser.network.wiring import outermost
from denser.wording import counted

OUTPUT_ACTIVATIONS = ("softmax", "sigmoid", "linear")


def encode(grammar: Grammar, network: str | Path | Phenotype) -> Genotype:
    """A genotype of the `grammar` that gives this `network`, or else a `Misfit`."""
    network = getattr(network, "phenotype", network)  # of an individual, or a `Network`
    phenotype = network if isinstance(network, Phenotype) else load_phenotype(network)[1]
    if (act := phenotype.layers[-1].given.get("act", "linear")) not in OUTPUT_ACTIVATIONS:
        raise Misfit(
            f"Its last layer has act:{act}, like a hidden one. End it with layer:fc, the output"
            " layer, whose size and activation the data decides."
        )
    parts, modules = phenotype.parts, outer_calls(grammar.rules, grammar.modules)
    usual = Unit(0, grow(grammar, modules[-1].name, Middle()))
    learns = kinds_of(grammar, usual)[0][0] == "learning"
    added: list[list[Derived | Unit]] = []  # the learning module, if the network leaves it open
    if not learns:
        if phenotype.learning != DEFAULT_LEARNING:
            head = phenotype.learning.head
            raise Misfit(f"No rule can give {head}: the grammar has no learning unit.")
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
    """In place of random numbers: the first alternative, and the middle of each range."""

    def choice(self, seq: Any) -> Any:
        return seq[0]

    def randint(self, a: int, b: int) -> int:
        return (a + b) // 2

    def uniform(self, a: float, b: float) -> float:
        return (a + b) / 2


def skips_between_layers(layers: Sequence[Part]) -> list[Skip]:
    """What the `input:` keys say beyond the chain from each layer to the next."""
    skips, chain = [], outermost(layers, range(len(layers)))
    for index in chain:
        sources, previous = layers[index].inputs(index), layers[index].first(index) - 1
        others = set(sources) - {previous}
        if len(others) != len(sources) - 1 or not others <= {IMAGE, *chain}:
            raise Misfit(
                f"No genes give layer {index + 1} its input:{layers[index].given['input']}. A layer"
                " takes the one before it, and others by skips, once each and not out of a path."
            )
        skips += [Skip(source, index) for source in others]
    return skips


def find_units(
    grammar: Grammar,
    parts: Sequence[Part],
    output: int | None,
    modules: Sequence[NonTerminal],
    unit_starts: Collection[int] = (),
) -> list[list[Derived]]:
    """The units that write these `parts`: word for word if that can be, and else in meaning."""
    parser = Parser(grammar)
    for exact in (True, False):
        target = Target(parts, output, exact, unit_starts)
        if found := parser.parse(target, modules):
            return found
    obstacle = str(target.obstacles)

    # It may only have too many or too few units. Give each module any length in turn.
    for at, module in enumerate(modules if modules[1:] else ()):
        lenient = [*modules[:at], replace(module, length=(0, MOST_UNITS)), *modules[at + 1 :]]
        try:
            found = parser.parse(target, lenient)
        except Misfit:  # the time for guessing is up
            break
        if found and (found[at] or module.least < module.most):
            line = f", line {module.span.line}" if module.span.line else ""
            raise Misfit(f"{wrong_length(len(found[at]), module)}{line}.")
    raise Misfit(obstacle)


def wrong_length(units: int, module: NonTerminal) -> str:
    allowed = f"{module.least} to {module.most}" if module.counter else module.most
    return f"It has {counted(units, 'unit')} of <{module.name}>, and the grammar allows {allowed}"


def translate(genotype: Genotype, old: Grammar, new: Grammar) -> Genotype:
    """The genotype with which `new` gives the same network. Shared units stay shared.

    Genes are numbers of alternatives, and mean nothing once the rules have changed. So each unit is
    decoded with the old grammar, and encoded with the new one.
    """
    if old == new:
        return genotype
    output = [unit for unit in genotype.units if kinds_of(old, unit)[0][0] != "learning"][-1]
    remaining = list(zip(old.modules, genotype.modules, strict=True))
    modules = []
    for module in outer_calls(new.rules, new.modules):
        match = next((pair for pair in remaining if pair[0].rule == module.name), None)
        units = remaining.pop(remaining.index(match))[1] if match else ()
        if not module.least <= len(units) <= module.most:
            raise Misfit(f"{wrong_length(len(units), module)}.")
        modules.append(tuple(translate_unit(one, old, new, one == output) for one in units))
    for lost, units in remaining:
        if units:
            raise Misfit(f"The grammar no longer has the module <{lost.rule}>.")
    order = [unit.id for module in modules for unit in module]
    if genotype.skips and order != [unit.id for unit in genotype.units]:
        raise Misfit("It has skip connections, and the grammar puts its modules in another order.")
    return Genotype(tuple(modules), genotype.skips)


def translate_unit(unit: Unit, old: Grammar, new: Grammar, is_output: bool) -> Unit:
    parts = read_parts(" ".join(map(str, decode_unit(old, unit))))
    module = NonTerminal(unit.rule, Span(0, 0, 0))
    try:
        [[found]] = find_units(new, parts, len(parts) - 1 if is_output else None, [module])
    except Misfit as misfit:
        raise Misfit(f"In unit {unit.id}: {misfit}") from None
    return Unit(unit.id, found.genes)
