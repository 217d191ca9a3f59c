"""Estimates the effect of one choice on a score, with a linear mixed model.

Comparing plain means would mislead, because selection spreads the useless genes of a good network
along with its useful ones. So a score is modelled as the sum of

- a mean for each generation,
- an effect for each choice,
- a term that is correlated between close relatives, for whatever no single choice explains,
- and noise.

The variances of the last three are fitted by restricted maximum likelihood. The effect that is
being estimated is treated as fixed, and all other effects as random. This works even when there are
more choices than networks. Geneticists use the same model to find the effects of genes among
relatives.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

NETWORKS_PER_LEVEL = 6  # smaller generations are grouped, and share one mean
# The variances that are tried for the effects and for the kernel, as multiples of the noise's.
OF_EFFECTS, OF_LIKENESS = np.logspace(-3, 6, 19), (0, 0.3, 1, 3, 10, 30, 100)
# The kernel is the likeness raised to this power, so that only close relatives are correlated.
# Distant relatives often share just one choice, and the kernel must not absorb its effect.
NEARNESS = 8


class Estimate(NamedTuple):
    effect: float
    error: float  # its standard error; infinite if the networks say nothing about it


class Regression:
    """Fitted to the `scores` of some networks.

    Args:
        columns: A row for each network, with a number for each choice.
        scores: One for each network.
        generations: The generation of each.
        likeness: Between each two networks, from 0 to 1.
    """

    def __init__(
        self,
        columns: np.ndarray,
        scores: np.ndarray,
        generations: Sequence[int],
        likeness: np.ndarray,
    ) -> None:
        # Project out the generation means, then diagonalise the kernel.
        within = within_generations(generations)
        shared, axes = np.linalg.eigh(within.T @ likeness**NEARNESS @ within)
        x, y = (axes.T @ (within.T @ one) for one in (columns, scores))
        variances = {share: 1 + share * shared.clip(0) for share in OF_LIKENESS}
        fits = {share: Fit(x, y, variance) for share, variance in variances.items()}
        share, size = min(product(fits, OF_EFFECTS), key=lambda one: fits[one[0]].deviance(one[1]))
        self.fit, self.size = fits[share], size
        self.noise = self.fit.product(self.fit.y, self.fit.y, size) / len(y)
        self.freedom = max(len(y) - self.fit.explained(size).sum(), 2)

    def estimate(self, contrast: np.ndarray) -> Estimate:
        """Estimate a weighted sum of the effects. `contrast` holds one weight for each column."""
        fit, weight = self.fit, contrast @ contrast
        column = fit.x @ contrast / weight
        information = fit.product(column, column, self.size)
        if information < 1e-9:
            return Estimate(np.nan, np.inf)
        variance = 1 / information - self.size * weight  # this effect is fixed, not random
        effect = fit.product(column, fit.y, self.size) / information
        return Estimate(effect, np.sqrt(self.noise * max(variance, 0)))


class Fit:
    """The columns `x` and the scores `y`, with each row divided by its standard deviation."""

    def __init__(self, x: np.ndarray, y: np.ndarray, variances: np.ndarray) -> None:
        self.x, self.y = x / np.sqrt(variances)[:, np.newaxis], y / np.sqrt(variances)
        self.directions, lengths, _ = np.linalg.svd(self.x, full_matrices=False)
        self.squares, self.log_volume = lengths**2, np.log(variances).sum()

    def explained(self, size: float) -> np.ndarray:
        """For each singular direction, the fraction that effects of variance `size` explain."""
        return size * self.squares / (1 + size * self.squares)

    def product(self, first: np.ndarray, second: np.ndarray, size: float) -> float:
        """The dot product of two vectors, less the part that effects of variance `size` explain."""
        along = (first @ self.directions) * (second @ self.directions)
        return first @ second - along @ self.explained(size)

    def deviance(self, size: float) -> float:
        """Minus twice the log-likelihood, apart from a constant."""
        left = max(self.product(self.y, self.y, size), 1e-300)
        return len(self.y) * np.log(left) + np.log1p(size * self.squares).sum() + self.log_volume


def within_generations(generations: Sequence[int]) -> np.ndarray:
    """Return an orthonormal basis of the differences between scores within generations."""
    numbers, order = np.unique(generations, return_inverse=True)
    count = max(min(len(numbers), len(order) // NETWORKS_PER_LEVEL), 1)
    levels = np.eye(count)[order * count // len(numbers)]
    return np.linalg.qr(levels, mode="complete").Q[:, count:]
