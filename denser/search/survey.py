"""The survey: a check of a grammar that samples random networks without training them."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx

from denser.genotype import Genotype, Lengths, Word, random_genotype, stream
from denser.grammar import Block, Grammar, NonTerminal, Symbol, spell
from denser.grammar.structure import rule_graph, used_rules
from denser.network import Fault, Network
from denser.search.space import Space
from denser.wording import spelled


class Sample(NamedTuple):
    """One random network, with the reason why it cannot be trained if there is one."""

    genotype: Genotype
    network: Network
    fault: Fault | None


class Blame(NamedTuple):
    """One reason why sampled networks cannot be trained, and the rule that most often causes it.

    Attributes:
        share: The fraction of all samples that fail for this reason.
        cause: The reason, as words that complete "31% of the networks ...".
        rule: The name of the rule.
        line: Its line in the grammar.
        example: The full explanation for one of these networks.
        key: The key that is most responsible, or "layer" if it is the layer as a whole.
    """

    share: float
    cause: str
    rule: str
    line: int
    example: str
    key: str

    def __str__(self) -> str:
        share = f"{self.share:.0%}" if self.share >= 0.01 else "Under 1%"
        key = f"{self.key} in " if self.key != "layer" else ""
        return f"{share} {self.cause}, most often because of {key}<{self.rule}>, line {self.line}"


@dataclass(frozen=True)
class Survey:
    """The result of `survey`. Print it for a summary.

    Attributes:
        samples: The random networks. Each has a `genotype`, a `network` and a `fault`.
        log_size: The base-10 logarithm of the number of possible genotypes. It is infinite for a
            recursive grammar.
    """

    samples: list[Sample]
    log_size: float

    @property
    def valid(self) -> list[Sample]:
        """The samples that can be trained: they can be built, and are within the size limits."""
        return [sample for sample in self.samples if not sample.fault]

    @property
    def valid_share(self) -> float:
        """The fraction of the samples that can be trained."""
        return len(self.valid) / len(self.samples)

    @property
    def shown_share(self) -> str:
        """The `valid_share` in percent. It is 100% only if no sample has failed."""
        return f"{self.valid_share if self.valid_share == 1 else min(self.valid_share, 0.99):.0%}"

    @property
    def size(self) -> str:
        """The number of possible genotypes as text, such as "3,108", "10^35" or "unbounded"."""
        if math.isinf(self.log_size):
            return "unbounded"
        return spelled(10**self.log_size) if self.log_size < 12 else f"10^{self.log_size:.0f}"

    @property
    def blames(self) -> list[Blame]:
        """The reasons why samples cannot be trained, with the most common reason first."""
        cases: dict[str, list[tuple[tuple[str, int, str], str]]] = {}
        for _, network, fault in self.samples:
            if fault:
                word = blamed_word(network, fault)
                case = (word.rule, word.span.line, word.key), fault.reason
                cases.setdefault(fault.cause, []).append(case)
        blames = []
        for cause, found in cases.items():
            [(place, _)] = Counter(place for place, _ in found).most_common(1)
            (rule, line, name), share = place, len(found) / len(self.samples)
            blames.append(Blame(share, cause, rule, line, dict(found)[place], name))
        return sorted(blames, reverse=True)

    def __str__(self) -> str:
        lines = [
            f"Possible genotypes, not counting decimal values: {self.size}.",
            f"{self.shown_share} of {len(self.samples)} random networks can be trained.",
            *(f"  {blame}." for blame in self.blames),
        ]
        for name in ("parameters", "FLOPs") if self.valid else ():
            values = sorted(getattr(sample.network, name.lower()) for sample in self.valid)
            least, median, most = (spelled(values[at]) for at in (0, len(values) // 2, -1))
            lines.append(f"Their {name}: from {least} to {most}, median {median}.")
        return "\n".join(lines)


def blamed_word(network: Network, fault: Fault) -> Word:
    """The word of a decoded `network` that is most to blame for its `fault`."""
    if not network.layers:
        return network.words[0]
    part = network.layers[fault.layer].part
    words, key = network.words_of(part), part.definition.key
    return next((word for word in words if key(word.key) is key(fault.key)), words[0])


def survey(space: Space, samples: int = 300, lengths: Lengths = "short", seed: int = 0) -> Survey:
    """Sample random networks from a grammar, and check them without training them.

    The networks are sampled like those of generation 0, except that invalid ones are kept.

    Args:
        space: The grammar, the shape of the data and the size limits.
        samples: How many networks to sample.
        lengths: "short" for networks with few units, or "full" for any allowed number of units.
        seed: The seed of the random choices. Another seed gives other networks.

    Returns:
        A `Survey`. Print it to see how many networks can be trained, and why the others cannot.
    """
    found = []
    for index in range(samples):
        genotype = random_genotype(space.grammar, stream(seed, index, "survey"), lengths)
        network = space.network(genotype)
        found.append(Sample(genotype, network, space.limits.check(network)))
    return Survey(found, log_size(space.grammar))


def log_size(grammar: Grammar) -> float:
    """Return the base-10 logarithm of the number of genotypes.

    The counts of a rule's alternatives are added, and those of the symbols in an alternative are
    multiplied. A repeated alternative counts once, and so does a range of decimal values.
    """
    graph = rule_graph(grammar.rules).subgraph(used_rules(grammar.rules, grammar.modules))
    if not nx.is_directed_acyclic_graph(graph):
        return math.inf
    logs: dict[str, float] = {}
    for name in reversed(list(nx.topological_sort(graph))):
        distinct = {spell(option): option for option in grammar.rules[name].alternatives}
        logs[name] = log_sum(
            [sum(log_choices(symbol, logs) for symbol in option) for option in distinct.values()]
        )
    return sum(
        log_sum([length * logs[module.rule] for length in range(module.least, module.most + 1)])
        for module in grammar.modules
    )


def log_choices(symbol: Symbol, logs: dict[str, float]) -> float:
    """Return the logarithm of the number of ways to expand a `symbol`, given the rules' `logs`."""
    if isinstance(symbol, NonTerminal):
        copies = range(symbol.least, symbol.most + 1)
        return log_sum([symbol.draws(number) * logs[symbol.name] for number in copies])
    if isinstance(symbol, Block) and symbol.whole:
        return symbol.count * math.log10(symbol.high - symbol.low + 1)
    return 0


def log_sum(logs: list[float]) -> float:
    """Add numbers that are given as base-10 logarithms, without overflow."""
    top = max(logs)
    return top + math.log10(sum(10 ** (log - top) for log in logs))
