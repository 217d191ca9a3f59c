"""The genes of one unit as the inspector lists them: under the layer or block that they build."""

from collections.abc import Iterator
from typing import NamedTuple

from denser import Network
from denser.figures.alternatives import alternative_labels
from denser.figures.network import colour_of, members, name_layers, name_stretches
from denser.genotype import Gene
from denser.genotype.derivation import reaches
from denser.grammar import Block, Number, Rule, blocks_of, spell
from denser.wording import capitalised

from .links import Links


class Menu(NamedTuple):
    """A gene's choice among the alternatives of its rule."""

    gene: int  # the gene's index in its unit
    rule: str
    options: dict[int, str]  # each label, by the number of its alternative
    chosen: int


class Numbers(NamedTuple):
    """The numbers that a gene holds for one key, or for the count of a repeated rule."""

    gene: int
    which: int  # the index of the block in the gene's alternative
    block: Block
    values: tuple[Number, ...]


class GeneGroup(NamedTuple):
    """A layer, a block or several layers, with the choices that build them."""

    title: str
    remark: str
    colour: str
    choices: list[Menu | Numbers]


def gene_groups(links: Links, place: int) -> list[GeneGroup]:
    """The choices of the unit at a `place` of the genotype. Genes without a choice are left out."""
    groups: dict[tuple[int, ...], list[Menu | Numbers]] = {}
    for parts, choice in choices_of(links, place):
        groups.setdefault(parts, []).append(choice)
    # In the order of the network, and a block before the layers in it.
    ordered = sorted(groups, key=lambda parts: (parts[:1], -len(parts)))
    return [GeneGroup(*describe(links, parts), groups[parts]) for parts in ordered]


def choices_of(links: Links, place: int) -> Iterator[tuple[tuple[int, ...], Menu | Numbers]]:
    """Each choice of a unit, with the parts of the network that it builds."""
    unit = links.genotype.units[place]
    here = set(links.parts_at(place))
    built = [here.intersection(links.parts_of({(unit.id, n)})) for n in range(len(unit.genes))]
    # A gene can build nothing, as when it repeats a rule 0 times. Then it joins the gene above it.
    for index, below in reversed(list(enumerate(reaches(links.grammar, unit)))):
        for other in below:
            built[other] = built[other] or built[index]

    for index, gene in enumerate(unit.genes):
        rule = links.grammar.rules[gene.rule]
        if len(options := options_of(rule, gene)) > 1:
            yield (
                group_of(links.network, built[index]),
                Menu(index, gene.rule, options, gene.alternative),
            )
        for which, block in enumerate(blocks_of(rule.alternatives[gene.alternative])):
            if block.low < block.high:
                # A key's number belongs to the one layer that has the key.
                source = index, block.span, block.key
                own = {
                    part
                    for part in built[index]
                    if any((word.gene, word.span, word.key) == source for word in links.words[part])
                }
                numbers = Numbers(index, which, block, gene.values[which])
                yield group_of(links.network, own or built[index]), numbers


def group_of(network: Network, parts: set[int]) -> tuple[int, ...]:
    """The `parts` in order. Of copies with the same genes, the first stands for all."""
    twins = {part: parts.intersection(network.sharing.get(part, ())) for part in parts}
    first = tuple(sorted({min([part, *twins[part]]) for part in parts}))
    if is_one_piece(network, first) or not parts:
        return first
    is_unbroken = len(parts) == max(parts) - min(parts) + 1
    return tuple(sorted(parts)) if is_unbroken else first


def is_one_piece(network: Network, parts: tuple[int, ...]) -> bool:
    """Whether the `parts` are one layer, or lie in the block that the last of them joins."""
    is_layer = bool(parts) and parts[-1] < len(network.layers)
    return is_layer and parts[0] in members(network.layers[parts[-1]])


def options_of(rule: Rule, gene: Gene) -> dict[int, str]:
    """The options of a gene's menu. An alternative that the rule repeats is listed once."""
    texts = [spell(alternative) for alternative in rule.alternatives]
    chosen = texts[gene.alternative]
    return {
        gene.alternative if text == chosen else texts.index(text): label
        for text, label in alternative_labels(rule).items()
    }


def describe(links: Links, parts: tuple[int, ...]) -> tuple[str, str, str]:
    """The title, the remark and the colour of the group that builds these `parts`."""
    network = links.network
    layers = [network.layers[part] for part in parts if part < len(network.layers)]
    if parts and parts[0] >= len(links.parts):  # an added key, such as an edge of a cell
        [word] = links.words[parts[0]]
        owner = next(part for part in links.parts if word in network.words_of(part))
        key = owner.definition.key(word.key)
        return capitalised(key.summary if key else word.key), "", "plain"
    if not layers and parts and links.parts[parts[0]].opener == "augment":
        return "Augmentation", "", "plain"
    if not layers:
        return "Training settings" if parts and network.layers else "The whole unit", "", "plain"
    last = layers[-1]
    twins = network.sharing.get(last.index, [])
    if not is_one_piece(network, parts):
        name = name_stretches([range(parts[0], last.index + 1)])
        remark = "The same genes build other layers too." if set(twins) - set(parts) else ""
        return f"{name.capitalize()} together", remark, "plain"
    name, others = name_layers([last.index]), name_layers(twins)
    if last.is_join:
        name = name_stretches([members(last)])
        others = name_stretches([members(network.layers[twin]) for twin in twins])
    remark = f"The same genes build {others}." if twins else ""
    return f"{name.capitalize()}: {last.label[0]}", remark, colour_of(last)
