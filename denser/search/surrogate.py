"""A cheap model of the history: which score does it expect of a genotype that was never tried?

It is a Gaussian process. A genotype is expected to do as the ones that are like it did, and the
less like them it is, the more doubt remains.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from denser.genotype import Gene, Genotype
from denser.grammar import Grammar, blocks_of

ANYWHERE = 1.5  # how much a trait counts for its module as a whole, beside 1 at its position
NOISE = 0.1  # the share of a score that is put down to luck

Features = dict[Hashable, float]


class Surrogate:
    """Fitted to these `genotypes` of a `grammar`, with their `scores`. Higher is better."""

    def __init__(
        self, grammar: Grammar, genotypes: Sequence[Genotype], scores: Sequence[float]
    ) -> None:
        self.grammar, self.sorted_scores = grammar, np.sort(scores)
        described = [features(grammar, genotype) for genotype in genotypes]
        names = dict.fromkeys(name for one in described for name in one)
        self.columns = {name: column for column, name in enumerate(names)}
        self.known = self.as_rows(described)

        # It learns ranks, so that a few very bad networks do not take all its attention.
        below, up_to = (np.searchsorted(self.sorted_scores, scores, s) for s in ("left", "right"))
        ranks = (below + up_to - 1) / 2
        self.middle, self.spread = ranks.mean(), ranks.std() or 1
        distances = self.distances_to(described)
        self.reach = max(distances.mean(), 1)
        self.likeness = np.exp(-distances / self.reach)  # between each two, from 0 to 1
        self.inverse = np.linalg.inv(self.likeness + NOISE * np.eye(len(scores)))
        self.weights = self.inverse @ (ranks - self.middle)

    def predict(self, genotypes: Sequence[Genotype]) -> tuple[np.ndarray, np.ndarray]:
        """For each genotype: how many known ones it should beat, and the deviation of that."""
        distances = self.distances_to([features(self.grammar, one) for one in genotypes])
        likeness = np.exp(-distances / self.reach)
        unexplained = 1 - (likeness @ self.inverse * likeness).sum(axis=1)
        return self.middle + likeness @ self.weights, self.spread * np.sqrt(unexplained.clip(0))

    def score_at(self, rank: float) -> float:
        """The score that goes with a `rank`. It is never above the best known score."""
        return float(np.interp(rank, np.arange(len(self.sorted_scores)), self.sorted_scores))

    def distances_to(self, described: Sequence[Features]) -> np.ndarray:
        """The squared distance from each of these to each known genotype."""
        lengths = np.array([math.hypot(*one.values()) for one in described])[:, np.newaxis]
        shared = self.as_rows(described) @ self.known.T
        return lengths**2 + (self.known**2).sum(axis=1) - 2 * shared

    def as_rows(self, described: Sequence[Features]) -> np.ndarray:
        """A column for each feature that the known genotypes have."""
        rows = np.zeros((len(described), len(self.columns)))
        for row, one in zip(rows, described, strict=True):
            for name in one.keys() & self.columns.keys():
                row[self.columns[name]] = one[name]
        return rows


@lru_cache(maxsize=1024)
def features(grammar: Grammar, genotype: Genotype) -> Features:
    """A genotype of any length as numbers: the traits of its units, by position and by module."""
    found: Features = dict.fromkeys(sorted(genotype.skips), 1.0)
    for module, units in enumerate(genotype.modules):
        for position, unit in enumerate(units):
            for trait, value in traits(grammar, unit.genes):
                found[module, position, trait] = value
                found[module, trait] = found.get((module, trait), 0) + ANYWHERE * value
    return found


@lru_cache(maxsize=4096)
def traits(grammar: Grammar, genes: tuple[Gene, ...]) -> list[tuple[str, float]]:
    """What a unit's genes chose, each by a name. An alternative counts 1, and a number up to 2."""
    found, uses = [], Counter[str]()
    for gene in genes:
        uses[gene.rule] += 1
        spellings = grammar.spellings[gene.rule]
        name = f"{gene.rule} {uses[gene.rule]} {spellings[gene.alternative]}"
        if gene is genes[0] or len(set(spellings)) > 1:
            found.append((name, 1.0))
        found += [(f"{name} {n}", 2 * share) for n, share in enumerate(shares(grammar, gene))]
    return found


def shares(grammar: Grammar, gene: Gene) -> Iterator[float]:
    """How far up its range each of a gene's numbers lies, from 0 to 1."""
    blocks = blocks_of(grammar.rules[gene.rule].alternatives[gene.alternative])
    for block, values in zip(blocks, gene.values, strict=True):
        yield from (block.share(value) for value in values)
