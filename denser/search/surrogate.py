"""A surrogate model, which predicts the score of a genotype that has never been trained.

The model is a Gaussian process. Each genotype is turned into a vector x (see `features`), and a
kernel measures the similarity of two vectors, from 0 (unrelated) to 1 (equal):

    k(x, x') = exp(-|x - x'|² / scale)

Let K hold the similarities between all evaluated genotypes, and let y hold their ranks, whose mean
is m and whose standard deviation is s. For a new genotype, let k hold its similarities to the
evaluated ones. The prediction for its rank is then:

    mean               = m + kᵀ (K + NOISE · I)⁻¹ (y - m)
    standard deviation = s · √(1 - kᵀ (K + NOISE · I)⁻¹ k)

So a genotype is expected to score as similar genotypes did. The less similar it is to all of them,
the more uncertain the prediction is.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from denser.genotype import Gene, Genotype
from denser.grammar import Grammar, blocks_of

ANYWHERE = 1.5  # the weight of a trait anywhere in its module; at its exact position it is 1
NOISE = 0.1  # the variance that is due to luck in training, relative to that due to the genes

Features = dict[Hashable, float]


class Surrogate:
    """A Gaussian process, fitted to `genotypes` and their `scores`. Higher scores are better."""

    def __init__(
        self, grammar: Grammar, genotypes: Sequence[Genotype], scores: Sequence[float]
    ) -> None:
        self.grammar, self.sorted_scores = grammar, np.sort(scores)
        described = [features(grammar, genotype) for genotype in genotypes]
        names = dict.fromkeys(name for one in described for name in one)
        self.columns = {name: column for column, name in enumerate(names)}
        self.vectors = self.as_rows(described)

        # Fit ranks and not scores, so that a few very bad networks do not dominate the fit.
        # Networks with equal scores share their average rank.
        below, up_to = (np.searchsorted(self.sorted_scores, scores, s) for s in ("left", "right"))
        ranks = (below + up_to - 1) / 2
        self.mean, self.deviation = ranks.mean(), ranks.std() or 1
        distances = self.distances_to(described)
        self.scale = max(distances.mean(), 1)
        self.likeness = np.exp(-distances / self.scale)  # the matrix K
        self.inverse = np.linalg.inv(self.likeness + NOISE * np.eye(len(scores)))
        self.weights = self.inverse @ (ranks - self.mean)

    def predict(self, genotypes: Sequence[Genotype]) -> tuple[np.ndarray, np.ndarray]:
        """Predict the rank of each genotype, which is how many evaluated genotypes it would beat.

        Returns:
            The means of the predictions, and their standard deviations.
        """
        distances = self.distances_to([features(self.grammar, one) for one in genotypes])
        similarity = np.exp(-distances / self.scale)
        unexplained = 1 - (similarity @ self.inverse * similarity).sum(axis=1)
        return self.mean + similarity @ self.weights, self.deviation * np.sqrt(unexplained.clip(0))

    def score_at(self, rank: float) -> float:
        """Convert a `rank` to a score by interpolation. It is never above the best score so far."""
        return float(np.interp(rank, np.arange(len(self.sorted_scores)), self.sorted_scores))

    def distances_to(self, described: Sequence[Features]) -> np.ndarray:
        """Return the squared distance from each of these vectors to each evaluated one.

        It uses |a - b|² = |a|² + |b|² - 2 a·b, which needs only one matrix product.
        """
        lengths = np.array([math.hypot(*one.values()) for one in described])[:, np.newaxis]
        shared = self.as_rows(described) @ self.vectors.T
        return lengths**2 + (self.vectors**2).sum(axis=1) - 2 * shared

    def as_rows(self, described: Sequence[Features]) -> np.ndarray:
        """Return a matrix with one column for each feature of the evaluated genotypes."""
        rows = np.zeros((len(described), len(self.columns)))
        for row, one in zip(rows, described, strict=True):
            for name in one.keys() & self.columns.keys():
                row[self.columns[name]] = one[name]
        return rows


@lru_cache(maxsize=1024)
def features(grammar: Grammar, genotype: Genotype) -> Features:
    """Turn a genotype of any length into a sparse vector.

    Each trait of a unit is counted twice: at the unit's position, and for its module as a whole.
    Two networks that have the same layer at different positions are therefore still similar.
    """
    found: Features = dict.fromkeys(sorted(genotype.skips), 1.0)
    for module, units in enumerate(genotype.modules):
        for position, unit in enumerate(units):
            for trait, value in traits(grammar, unit.genes):
                found[module, position, trait] = value
                found[module, trait] = found.get((module, trait), 0) + ANYWHERE * value
    return found


@lru_cache(maxsize=4096)
def traits(grammar: Grammar, genes: tuple[Gene, ...]) -> list[tuple[str, float]]:
    """List a unit's choices by name. An alternative has the value 1, and a number 0 to 2."""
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
    """Yield the position of each of a gene's numbers within its range, from 0 to 1."""
    blocks = blocks_of(grammar.rules[gene.rule].alternatives[gene.alternative])
    for block, values in zip(blocks, gene.values, strict=True):
        yield from (block.share(value) for value in values)
