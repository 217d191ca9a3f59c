"""The effect of one choice on a score, with all else allowed for: a linear mixed model.

A plain mean misleads, since selection spreads a good network's idle genes along with its useful
ones. So a score is taken as the sum of

- a level for each generation,
- an effect for each choice,
- a part that near relatives share, for all that no single choice explains,
- and luck.

The sizes of the last three are fitted to the scores, by restricted maximum likelihood. While one
effect is measured it is left free, and the others are held to their typical size. That works even
with more choices than networks. Geneticists find the effects of genes among relatives like this.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

NETWORKS_PER_LEVEL = 6  # small generations share a level
# Variances, as multiples of that of luck.
OF_EFFECTS, OF_LIKENESS = np.logspace(-3, 6, 19), (0, 0.3, 1, 3, 10, 30, 100)
# Likeness is raised to this power, so that only near relatives share much. What distant ones have
# in common is a single choice, whose effect is the very thing that is measured.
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
        # Turn to axes in which the levels are gone, and in which likeness is a variance for each.
        within = within_generations(generations)
        shared, axes = np.linalg.eigh(within.T @ likeness**NEARNESS @ within)
        x, y = (axes.T @ (within.T @ one) for one in (columns, scores))
        variances = {share: 1 + share * shared.clip(0) for share in OF_LIKENESS}
        fits = {share: Fit(x, y, variance) for share, variance in variances.items()}
        share, size = min(product(fits, OF_EFFECTS), key=lambda one: fits[one[0]].misfit(one[1]))
        self.fit, self.size = fits[share], size
        self.luck = self.fit.product(self.fit.y, self.fit.y, size) / len(y)
        self.freedom = max(len(y) - self.fit.explained(size).sum(), 2)

    def estimate(self, contrast: np.ndarray) -> Estimate:
        """The sum of the columns' effects, each with its weight in the `contrast`."""
        fit, weight = self.fit, contrast @ contrast
        column = fit.x @ contrast / weight
        information = fit.product(column, column, self.size)
        if information < 1e-9:
            return Estimate(np.nan, np.inf)
        variance = 1 / information - self.size * weight  # its own effect is not held
        effect = fit.product(column, fit.y, self.size) / information
        return Estimate(effect, np.sqrt(self.luck * max(variance, 0)))


class Fit:
    """The columns `x` and the scores `y`, each row divided by its deviation."""

    def __init__(self, x: np.ndarray, y: np.ndarray, variances: np.ndarray) -> None:
        self.x, self.y = x / np.sqrt(variances)[:, np.newaxis], y / np.sqrt(variances)
        self.directions, lengths, _ = np.linalg.svd(self.x, full_matrices=False)
        self.squares, self.log_volume = lengths**2, np.log(variances).sum()

    def explained(self, size: float) -> np.ndarray:
        """For each direction: the share that effects of this `size` account for."""
        return size * self.squares / (1 + size * self.squares)

    def product(self, first: np.ndarray, second: np.ndarray, size: float) -> float:
        """The dot product of two vectors, without what effects of this `size` account for."""
        along = (first @ self.directions) * (second @ self.directions)
        return first @ second - along @ self.explained(size)

    def misfit(self, size: float) -> float:
        """Minus twice the log-likelihood, but for a constant."""
        left = max(self.product(self.y, self.y, size), 1e-300)
        return len(self.y) * np.log(left) + np.log1p(size * self.squares).sum() + self.log_volume


def within_generations(generations: Sequence[int]) -> np.ndarray:
    """Axes for all the ways in which scores can differ, except between the generations' means."""
    numbers, order = np.unique(generations, return_inverse=True)
    count = max(min(len(numbers), len(order) // NETWORKS_PER_LEVEL), 1)
    levels = np.eye(count)[order * count // len(numbers)]
    return np.linalg.qr(levels, mode="complete").Q[:, count:]
