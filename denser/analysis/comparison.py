"""Sound conclusions from many runs. The unit is the run, never the individual."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from denser.search.budget import TRAINING_SETTINGS
from denser.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from denser.runs import Run

INCIDENTAL = {"seed", "max_gigabytes", "max_stall", "threads"}  # they do not make another group
FEWEST_RUNS = 4  # in each group; with three against three, chance alone parts them one time in ten
ALPHA = 0.05  # the accepted risk of a false difference, for all of a comparison's pairs together


def traits(run: Run) -> dict[str, Any]:
    """All that a group's runs have in common."""
    settings = {name: v for name, v in run.settings.model_dump().items() if name not in INCIDENTAL}
    return {"data": run.description.data.fingerprint, "grammar": run.grammar, **settings}


class Band(NamedTuple):
    """The best fitness so far after each training: the mean of the runs, with its 95% interval."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass
class Group:
    """Runs that differ only in their seed."""

    name: str
    runs: list[Run]  # one for each seed

    @cached_property
    def curves(self) -> np.ndarray:
        """A row for each run, as far as all have come."""
        curves = [run.statistics.progress() for run in self.runs]
        return np.array([curve[: min(map(len, curves))] for curve in curves], dtype=float)

    @property
    def band(self) -> Band:
        """The mean of the runs' curves, with its 95% interval."""
        from scipy import stats

        curves, count = self.curves, len(self.runs)
        mean = curves.mean(axis=0)
        if count == 1:
            return Band(mean, mean, mean)
        margin = stats.t.ppf(0.975, count - 1) * curves.std(axis=0, ddof=1) / np.sqrt(count)
        return Band(mean, mean - margin, mean + margin)


class Contrast(NamedTuple):
    """Two groups after the same number of trainings.

    The interval and `p` come from one test, Welch's, so `p` is below 0.05 exactly when the
    interval leaves zero out. With several pairs, both have Bonferroni's correction.
    """

    first: str
    second: str
    trainings: int
    difference: float  # of the means, first minus second
    low: float  # and its 95% interval
    high: float
    p: float  # two-sided
    effect: float  # Vargha and Delaney's A: how often a run of the first beats one of the second
    caveat: str
    runs: tuple[int, int]  # in each group
    pairs: int  # how many the interval and p are corrected for
    verdict: str  # "a difference", "no clear difference" or "too few runs"


class Comparison:
    """Many runs side by side, as `denser.compare` gives them. Print it for its conclusions.

    Args:
        runs: The runs, by the names to show.
        unreadable: For each name that could not be opened, the reason.

    Attributes:
        groups: The runs that differ only in their seed, each with a `name` and its `runs`.
        warnings: Sentences on what is left out, or is not comparable.
    """

    def __init__(self, runs: dict[str, Run], unreadable: dict[str, str]) -> None:
        self.runs, self.unreadable = runs, unreadable
        self.warnings = [f"{name} cannot be read. {why}" for name, why in unreadable.items()]
        alike: list[tuple[dict[str, Any], list[Run]]] = []
        for name, run in runs.items():
            if not run.best_so_far:
                self.warnings.append(f"{name} has no trained network, and is in no group.")
            elif known := next((found for _, found in alike if same_search(found[0], run)), None):
                known.append(run)
            else:
                alike.append((traits(run), [run]))
        keys = dict.fromkeys(key for own, _ in alike for key in own)
        self.varying = [k for k in keys if len({repr_of(o[k]) for o, _ in alike if k in o}) > 1]
        self.groups: list[Group] = []
        self.group_of: dict[Run, Group] = {}
        for _, members in alike:
            self._add_group(members)
        if len({yardstick(group.runs[0]) for group in self.groups}) > 1:
            self.warnings.append("The runs differ in data or metric. Those are not compared.")
        elif budgets := sorted(TRAINING_SETTINGS & set(self.varying)):
            self.warnings.append(f"The groups have unequal budgets: {', '.join(budgets)}.")
        for name, run in runs.items():
            if (result := run.result) and result.warning:
                self.warnings.append(f"In {name}, {result.warning}")
            if result and not result.members[0].on_own_data:
                self.warnings.append(f"The result of {name} is on other data: {result.figure}.")

    def _add_group(self, members: list[Run]) -> None:
        values = self.values(members[0])
        name = ", ".join(
            v if k in ("strategy", "grammar", "data") else f"{k} {v}" for k, v in values.items()
        )
        name = name or members[0].settings.strategy
        if any(group.name == name for group in self.groups):
            name = f"{name} ({len(self.groups) + 1})"
        longest_last = sorted(members, key=lambda run: len(run.individuals))
        group = Group(name, list({run.settings.seed: run for run in longest_last}.values()))
        if twins := len(members) - len(group.runs):
            self.warnings.append(
                f"In {name}, {counted(twins, 'run')} with another's seed: a seed counts once."
            )
        self.groups.append(group)
        self.group_of |= dict.fromkeys(members, group)

    def values(self, run: Run) -> dict[str, str]:
        """The run's value for each trait that varies."""
        own = traits(run) | {"data": run.description.data.name, "grammar": run.grammar.name}
        return {key: str(own[key]) for key in self.varying if key in own}

    @property
    def comparable(self) -> list[Group]:
        """The groups with the data and the metric that most runs have."""
        keys = [yardstick(group.runs[0]) for group in self.groups]
        common = max(keys, key=keys.count, default=None)
        return [group for group, key in zip(self.groups, keys, strict=True) if key == common]

    def differences(self) -> list[str]:
        """How each group differs from the first, in its grammar, data and settings."""
        found = []
        for group in self.groups[1:]:
            first, run = self.groups[0].runs[0], group.runs[0]
            mine, theirs = self.values(first), self.values(run)
            changes = first.grammar.differences(run.grammar)
            changes += [
                f"{key} is {theirs[key]}, not {mine[key]}"
                for key in theirs
                if key != "grammar" and key in mine and traits(first)[key] != traits(run)[key]
            ]
            found += [f"{group.name}: {change}" for change in changes]
        return found

    def table(self) -> pd.DataFrame:
        """A pandas table with one `row` for each run."""
        import pandas as pd

        return pd.DataFrame([self.row(name, run) for name, run in self.runs.items()])

    def row(self, name: str, run: Run) -> dict[str, Any]:
        """The facts of one `run`, under its `name`.

        `best` is its best search fitness, and `test` the test score of its `result`, both by
        `metric` and on `data`. `tests` counts all the tests that it made on that data.
        """
        best, group, result = run.best_so_far, self.group_of.get(run), run.result
        own = result if result and result.members[0].on_own_data else None
        tests = [test for test in run.tests if run.retraining(test.members[0]).on_own_data]
        return {
            "run": name,
            "group": group.name if group else "",
            "seed": run.settings.seed,
            "data": run.description.data.name,
            "generations": run.generations,
            "trainings": len(run.statistics.progress()),
            "best": best and best.fitness,
            "parameters": best and best.parameters,
            "test": own.test.score if own and own.test else None,
            "metric": run.objective.name,
            "result": "+".join(f"R{id}" for id in own.ids) if own else "",
            "tests": len(tests),
        }

    def contrasts(self) -> list[Contrast]:
        """Each pair of groups that have two runs or more, on the same data with the same metric."""
        groups = [group for group in self.groups if len(group.runs) > 1]
        samples = [found for pair in combinations(groups, 2) if (found := samples_of(*pair))]
        judged = sum(one.enough for one in samples)  # no verdict is risked on the others
        return [contrast(one, judged if one.enough else 1) for one in samples]

    def sentence(self, found: Contrast) -> str:
        """One of the `contrasts` in words. With too few runs, it gives no interval and no p."""
        objective = next(g for g in self.groups if g.name == found.first).runs[0].objective
        scale, digits, unit = (100, "+.2f", " points") if objective.is_share else (1, "+.3g", "")
        difference, low, high = (format(scale * value, digits) for value in found[3:6])
        start = (
            f"{found.verdict.capitalize()} after {found.trainings} trainings:"
            f" {found.first} minus {found.second} is {difference}{unit}"
        )
        if found.verdict == "too few runs":
            return (
                f"{start}, but {found.runs[0]} runs against {found.runs[1]} cannot tell that from"
                f" chance. Each group needs {FEWEST_RUNS} or more. {found.caveat}"
            ).strip()
        corrected = f", corrected for {found.pairs} pairs" * (found.pairs > 1)
        p = "p < 0.001" if found.p < 0.001 else f"p = {found.p:.3g}"
        return (
            f"{start} (95% interval {low} to {high}{corrected}; {p};"
            f" A = {found.effect:.2f}). {found.caveat}"
        ).strip()

    def sentences(self) -> list[str]:
        """All the `contrasts` in words, and how many groups have too few runs to be in one."""
        found = [self.sentence(one) for one in self.contrasts()]
        if self.groups[1:] and (single := sum(len(group.runs) == 1 for group in self.groups)):
            found.append(
                f"Too few runs to compare {counted(single, 'group')} of one seed."
                f" Each group needs {FEWEST_RUNS} or more."
            )
        return found

    def __repr__(self) -> str:
        groups = [f"{group.name}: {counted(len(group.runs), 'run')}" for group in self.groups]
        return "\n".join([*groups, *self.differences(), *self.sentences(), *self.warnings])


def repr_of(value: Any) -> str:
    return repr(getattr(value, "meaning", value))


def yardstick(run: Run) -> tuple[Any, ...]:
    """Scores can be compared only where this is equal: the data, the metric and its direction."""
    return traits(run)["data"], run.objective


def same_search(first: Run, second: Run) -> bool:
    return traits(first) == traits(second) and yardstick(first) == yardstick(second)


class Samples(NamedTuple):
    """Two groups, and each of their runs' best fitness after the same number of trainings."""

    first: Group
    second: Group
    trainings: int
    a: np.ndarray
    b: np.ndarray

    @property
    def enough(self) -> bool:
        return min(len(self.a), len(self.b)) >= FEWEST_RUNS


def samples_of(first: Group, second: Group) -> Samples | None:
    """None if the two cannot be compared."""
    trainings = min(first.curves.shape[1], second.curves.shape[1])
    if yardstick(first.runs[0]) != yardstick(second.runs[0]) or not trainings:
        return None
    a, b = first.curves[:, trainings - 1], second.curves[:, trainings - 1]
    return None if np.isnan([*a, *b]).any() else Samples(first, second, trainings, a, b)


def welch(a: np.ndarray, b: np.ndarray, pairs: int) -> tuple[float, float, float, float]:
    """The difference of the means, its interval and p, as one of so many `pairs`."""
    from scipy import stats

    if not (np.ptp(a) or np.ptp(b)):  # every run of a group found the same
        difference = float(a[0] - b[0])
        return difference, difference, difference, 0.0 if difference else 1.0
    with warnings.catch_warnings(action="ignore"):  # SciPy warns if one group has no spread
        test = stats.ttest_ind(a, b, equal_var=False)
    low, high = test.confidence_interval(1 - ALPHA / pairs)
    return float(a.mean() - b.mean()), float(low), float(high), min(float(test.pvalue) * pairs, 1)


def contrast(samples: Samples, pairs: int) -> Contrast:
    first, second, trainings, a, b = samples
    difference, low, high, p = welch(a, b, pairs)
    verdict = "no clear difference" if low <= 0 <= high else "a difference"
    lead = first.runs[0].objective.score(1) * np.subtract.outer(a, b)
    mine, theirs = traits(first.runs[0]), traits(second.runs[0])
    unequal = [key for key in sorted(TRAINING_SETTINGS) if mine[key] != theirs[key]]
    return Contrast(
        first.name,
        second.name,
        trainings,
        difference,
        low,
        high,
        p,
        effect=float(np.mean(lead > 0) + np.mean(lead == 0) / 2),
        caveat=f"Their budgets are unequal: {', '.join(unequal)}." if unequal else "",
        runs=(len(a), len(b)),
        pairs=pairs,
        verdict=verdict if samples.enough else "too few runs",
    )
