"""Evidence: estimates of how much each choice in a grammar changed the fitness in a run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from denser.analysis.choices import Choice, Choices, numbers_of
from denser.analysis.regression import Regression
from denser.errors import DenserError
from denser.grammar import Block, Grammar, Number
from denser.grammar.structure import OUTER_RULE, used_rules
from denser.search.surrogate import Surrogate
from denser.store.individual import Individual

if TYPE_CHECKING:
    import pandas as pd

FEWEST_NETWORKS = 20  # below this, no effect is estimated
FEWEST_ON_A_SIDE = 5  # networks on each side of a comparison
MOST_NETWORKS = 800  # in the model; a longer run is thinned out evenly
CONFIDENCE = 0.95  # the probability that all confidence intervals of a run hold at once
COSTS = ("flops", "parameters")
BETTER, WORSE, UNCLEAR, TOO_FEW = "better", "worse", "unclear", "too few to tell"
OTHERS, TREND, MIDDLE = "others", "trend", "middle"  # what an effect compares


class Interval(NamedTuple):
    """An estimate, with the bounds of its confidence interval."""

    middle: float
    low: float
    high: float


@dataclass(frozen=True)
class Effect:
    """The estimated effect of using a choice once in a network.

    Attributes:
        choice: An alternative of a rule, or a number in an alternative.
        kind: What is compared. "others" compares an alternative with the other alternatives of its
            rule. "trend" compares the highest value of a number with the lowest, and "middle"
            compares the middle value with both ends.
        line: The line in the grammar, or 0 for the modules of a grammar without `<network>`.
        title: The choice, in words.
        against: What it is compared with, in words.
        tried: The number of different networks that have the choice.
        failed: How many of those networks got no fitness.
        block: For a number, its range.
        ends: For a number, the lowest and the highest value that were tried.
        fitness: How much the choice adds to the fitness, or None if that cannot be estimated.
        cost: The factor by which it multiplies the FLOPs or the parameters.
        verdict: "better" or "worse" if the confidence interval of `fitness` excludes zero.
            Otherwise "unclear", or "too few to tell".
    """

    choice: Choice
    kind: str
    line: int
    title: str
    against: str
    tried: int
    failed: int
    block: Block | None = None
    ends: tuple[Number, Number] = (0, 0)
    fitness: Interval | None = None
    cost: Interval | None = None
    verdict: str = TOO_FEW


@dataclass
class Question:
    """An effect that is to be measured, as a weight for each of the model's columns."""

    effect: Effect
    weights: dict[tuple[Choice, str], float] = field(default_factory=dict)  # empty if too few


class Evidence:
    """The effects of a `grammar`'s choices on these `individuals`' fitness, and on their `cost`."""

    def __init__(self, grammar: Grammar, individuals: Sequence[Individual], cost: str) -> None:
        if cost not in COSTS:
            raise DenserError(f'cost must be "flops" or "parameters", not {cost!r}.')
        # Only each network's first result counts: only fitter networks get a second training.
        firsts = {one.phenotype: one for one in reversed(individuals) if one.evaluations}
        tried = [one for one in reversed(firsts.values()) if one.evaluations[0].was_attempted]
        self.grammar, self.cost, self.networks = grammar, cost, len(tried)
        self.maximise = not tried or tried[0].objective.maximise
        self.choices = Choices(grammar, [one.genotype for one in tried])
        fitness = [one.evaluations[0].fitness for one in tried]
        self.failures = {n for n, score in enumerate(fitness) if score is None}
        scored = [n for n in range(len(tried)) if n not in self.failures]
        self.rows = scored[:: max(math.ceil(len(scored) / MOST_NETWORKS), 1)]

        self.columns: dict[tuple[Choice, str], np.ndarray] = {}
        questions = [*self.on_alternatives(), *self.on_numbers()]
        questions.sort(key=lambda question: question.effect.line)
        self.effects = [question.effect for question in questions]
        if len(self.rows) >= FEWEST_NETWORKS and any(one.weights for one in questions):
            self.effects = self.answers(questions, [tried[n] for n in self.rows])

    def gain(self, change: float) -> float:
        """Return a `change` in fitness with the sign that makes positive mean better."""
        return change if self.maximise else -change

    def unmeasured(self, choice: Choice, kind: str, **more: object) -> Effect:
        networks = self.choices.counts[choice].keys()
        counts = {"tried": len(networks), "failed": len(networks & self.failures)}
        return Effect(choice, kind, **counts, **more)  # type: ignore[arg-type]

    def on_alternatives(self) -> Iterator[Question]:
        """Compare each alternative with the mean of the other tried alternatives of its rule."""
        used = used_rules(self.grammar.rules, self.grammar.modules) - {OUTER_RULE}
        for name, rule in self.grammar.rules.items():
            options = self.choices.alternatives(name) if name in used else []
            counts = {
                one: np.array([self.choices.counts[one][n] for n in self.rows]) for one in options
            }
            counts = {one: column for one, column in counts.items() if column.any()}
            total = sum(counts.values(), np.zeros(len(self.rows)))
            for choice in options if options[1:] else ():
                span = rule.alternatives[self.grammar.spellings[name].index(choice.alternative)][
                    0
                ].span
                others = [one for one in options if one != choice and one in counts]
                against = others[0].alternative if len(others) == 1 else "the other alternatives"
                question = Question(
                    self.unmeasured(
                        choice, OTHERS, line=span.line, title=choice.alternative, against=against
                    )
                )
                if choice in counts and others:
                    # Centred, so that the choice which leads to this rule gets its mean effect.
                    own = counts[choice]
                    self.columns[choice, OTHERS] = own - total * own.sum() / total.sum()
                    if (
                        min(np.count_nonzero(own), np.count_nonzero(total - own))
                        >= FEWEST_ON_A_SIDE
                    ):
                        question.weights = {(one, OTHERS): -1 / len(others) for one in others}
                        question.weights[choice, OTHERS] = 1
                yield question

    def on_numbers(self) -> Iterator[Question]:
        """Fit a parabola to the tried values of each number, for its slope and its curvature."""
        used = used_rules(self.grammar.rules, self.grammar.modules)
        row_of = {network: row for row, network in enumerate(self.rows)}
        for choice, block in numbers_of(self.grammar).items():
            found = [(row_of[n], value) for n, value in self.choices.values[choice] if n in row_of]
            values = [value for _, value in found]
            ends = min(values, default=block.low), max(values, default=block.high)
            low, high = (shown(block, end) for end in ends)
            about = {"line": block.span.line, "block": block, "ends": ends}
            trend = self.unmeasured(
                choice, TREND, title=f"{block.key} at {high}", against=low, **about
            )
            if len(set(values)) < 2:
                if choice.rule in used:
                    yield Question(trend)
                continue
            rows, shares = (
                np.array([row for row, _ in found]),
                np.array([*map(block.share, values)]),
            )
            place = 2 * (shares - shares.min()) / np.ptp(shares) - 1  # from -1 to 1
            terms = [(trend, place / 2, place > 0, place < 0)]
            if len(set(values)) > 2:
                title, against = f"{block.key} in the middle", f"{low} and {high}"
                middle = self.unmeasured(choice, MIDDLE, title=title, against=against, **about)
                terms.append((middle, 1 - place**2, abs(place) < 0.5, abs(place) >= 0.5))
            for effect, term, one_side, other_side in terms:
                centred = (term - term.mean()) / block.count
                self.columns[choice, effect.kind] = np.bincount(rows, centred, len(self.rows))
                fewest = min(len(set(rows[side])) for side in (one_side, other_side))
                yield Question(
                    effect, {(choice, effect.kind): 1} if fewest >= FEWEST_ON_A_SIDE else {}
                )

    def answers(
        self, questions: Sequence[Question], networks: Sequence[Individual]
    ) -> list[Effect]:
        """Fit the model to the `networks`, and estimate the effect that each question asks for."""
        from scipy.stats import t  # takes a while to import

        fitness = without_outliers(np.array([one.evaluations[0].fitness for one in networks]))
        costs = np.log([max(getattr(one, self.cost), 1.0) for one in networks])
        likeness = Surrogate(
            self.grammar, [one.genotype for one in networks], list(fitness)
        ).likeness
        columns = np.column_stack(list(self.columns.values()))
        generations = [one.generation for one in networks]
        models = [Regression(columns, y - y[0], generations, likeness) for y in (fitness, costs)]
        # Bonferroni's correction. A rule with two alternatives counts as one test.
        tests = len(
            {
                frozenset(one.weights) if len(one.weights) < 3 else one.effect
                for one in questions
                if one.weights
            }
        )
        reaches = [t.ppf(1 - (1 - CONFIDENCE) / (2 * tests), model.freedom) for model in models]

        def answer(question: Question) -> Effect:
            if not question.weights:
                return question.effect
            contrast = np.array([question.weights.get(name, 0.0) for name in self.columns])
            estimates = [model.estimate(contrast) for model in models]
            if not all(math.isfinite(one.error) for one in estimates):
                return question.effect
            added, log_factor = (
                one.effect + reach * one.error * np.array([0, -1, 1])
                for one, reach in zip(estimates, reaches, strict=True)
            )
            worst, best = sorted(map(self.gain, added[1:]))
            return replace(
                question.effect,
                fitness=Interval(*added.tolist()),
                cost=Interval(*np.exp(log_factor.clip(-50, 50)).tolist()),
                verdict=BETTER if worst > 0 else WORSE if best < 0 else UNCLEAR,
            )

        return [answer(question) for question in questions]

    def table(self) -> "pd.DataFrame":
        """A DataFrame with a row for each effect."""
        import pandas as pd

        unknown = (math.nan,) * 3
        rows = []
        for one in self.effects:
            about = one.choice.rule, one.line or None, one.title, one.against, one.tried, one.failed
            rows.append((*about, one.verdict, *(one.fitness or unknown), *(one.cost or unknown)))
        names = ["rule", "line", "choice", "against", "tried", "failed", "verdict"]
        names += ["effect", "effect_low", "effect_high", "cost", "cost_low", "cost_high"]
        return pd.DataFrame(rows, columns=names).astype({"line": "Int64"})


def shown(block: Block, number: Number) -> str:
    """Write a `number` of a range as the grammar would. A decimal gets two significant digits."""
    return block.write([number if block.whole else float(f"{number:.2g}")])


def without_outliers(scores: np.ndarray) -> np.ndarray:
    """Clip extreme scores, which would dominate the fit. At most 5% are clipped on each side."""
    least, lower, upper, most = np.percentile(scores, [5, 25, 75, 95], method="nearest")
    reach = 3 * (upper - lower)  # Tukey's far fences
    return scores.clip(min(least, lower - reach), max(most, upper + reach))
