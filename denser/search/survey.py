"""What a search space holds, found by sampling and counting. Nothing is trained."""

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
    genotype: Genotype
    network: Network
    fault: Fault | None


class Blame(NamedTuple):
    """One cause of failure, and the rule that is most often behind it."""

    share: float
    cause: str
    rule: str
    line: int
    example: str
    key: str

    def __str__(self) -> str:
        share = f"{self.share:.0%}" if self.share >= 0.01 else "Under 1%"
        key = f" ({self.key})" if self.key != "layer" else ""
        return f"{share} {self.cause}, mostly at <{self.rule}>, line {self.line}{key}"


@dataclass(frozen=True)
class Survey:
    samples: list[Sample]
    log_size: float  # log10 of the number of genotypes; infinite for a recursive grammar

    @property
    def valid(self) -> list[Sample]:
        return [sample for sample in self.samples if not sample.fault]

    @property
    def valid_share(self) -> float:
        return len(self.valid) / len(self.samples)

    @property
    def shown_share(self) -> str:
        """The `valid_share` in percent. It is 100% only if no sample has failed."""
        return f"{self.valid_share if self.valid_share == 1 else min(self.valid_share, 0.99):.0%}"

    @property
    def size(self) -> str:
        if math.isinf(self.log_size):
            return "unbounded"
        return spelled(10**self.log_size) if self.log_size < 12 else f"10^{self.log_size:.0f}"

    @property
    def blames(self) -> list[Blame]:
        """The causes of failure, the commonest first."""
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
            f"Genotypes, without counting floats: {self.size}.",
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
    """Draw random networks as a first generation would, but keep the faulty ones too.

    Args:
        space: The grammar, the data's shape and the limits.
        samples: How many networks to draw.
        lengths: "short", or "full" for any allowed length.
        seed: Another seed gives other networks.

    Returns:
        A `Survey`. Print it for the share of valid networks, and the causes of the faults.
    """
    found = []
    for index in range(samples):
        genotype = random_genotype(space.grammar, stream(seed, index, "survey"), lengths)
        network = space.network(genotype)
        found.append(Sample(genotype, network, space.limits.check(network)))
    return Survey(found, log_size(space.grammar))


def log_size(grammar: Grammar) -> float:
    """Count the genotypes, as a power of ten. A repeated alternative and a float count once."""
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
    """The ways to write one symbol, as a power of ten. `logs` has those of the rules."""
    if isinstance(symbol, NonTerminal):
        copies = range(symbol.least, symbol.most + 1)
        return log_sum([symbol.draws(number) * logs[symbol.name] for number in copies])
    if isinstance(symbol, Block) and symbol.whole:
        return symbol.count * math.log10(symbol.high - symbol.low + 1)
    return 0


def log_sum(logs: list[float]) -> float:
    top = max(logs)
    return top + math.log10(sum(10 ** (log - top) for log in logs))
