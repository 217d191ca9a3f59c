"""Sound conclusions from many runs. The unit is the run, never the individual."""

from __future__ import annotations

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
    name: str
    runs: list[Run]  # one for each seed

    @cached_property
    def curves(self) -> np.ndarray:
        """A row for each run, as far as all have come."""
        curves = [run.statistics.progress() for run in self.runs]
        return np.array([curve[: min(map(len, curves))] for curve in curves], dtype=float)

    @property
    def band(self) -> Band:
        from scipy import stats

        curves, count = self.curves, len(self.runs)
        mean = curves.mean(axis=0)
        if count == 1:
            return Band(mean, mean, mean)
        margin = stats.t.ppf(0.975, count - 1) * curves.std(axis=0, ddof=1) / np.sqrt(count)
        return Band(mean, mean - margin, mean + margin)


class Contrast(NamedTuple):
    """Two groups after the same number of trainings."""

    first: str
    second: str
    trainings: int
    difference: float  # of the means, first minus second
    low: float  # and its 95% interval (Welch)
    high: float
    p: float  # Mann and Whitney's U test, two-sided; Holm's correction where there are several
    effect: float  # Vargha and Delaney's A: how often a run of the first beats one of the second
    caveat: str


class Comparison:
    def __init__(self, runs: dict[str, Run], unreadable: dict[str, str]) -> None:
        self.runs, self.unreadable = runs, unreadable
        self.warnings = [f"{name} cannot be read. {why}" for name, why in unreadable.items()]
        alike: list[tuple[dict[str, Any], list[Run]]] = []
        for name, run in runs.items():
            if not run.history.best:
                self.warnings.append(f"{name} has no trained network, and is in no group.")
            elif known := next((found for own, found in alike if own == traits(run)), None):
                known.append(run)
            else:
                alike.append((traits(run), [run]))
        keys = dict.fromkeys(key for own, _ in alike for key in own)
        self.varying = [k for k in keys if len({repr_of(o[k]) for o, _ in alike if k in o}) > 1]
        self.groups: list[Group] = []
        self.group_of: dict[Run, Group] = {}
        for _, members in alike:
            self.add_group(members)
        if {"data", "fitness"} & set(self.varying):
            self.warnings.append("The runs differ in data or metric. Those are not compared.")
        elif budgets := sorted(TRAINING_SETTINGS & set(self.varying)):
            self.warnings.append(f"The groups have unequal budgets: {', '.join(budgets)}.")

    def add_group(self, members: list[Run]) -> None:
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
        keys = [(traits(g.runs[0])["data"], g.runs[0].objective) for g in self.groups]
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
        """One row for each run."""
        import pandas as pd

        return pd.DataFrame([self.row(name, run) for name, run in self.runs.items()])

    def row(self, name: str, run: Run) -> dict[str, Any]:
        best, group = run.history.best, self.group_of.get(run)
        tested = [one.tested for one in run.retrainings if one.tested]
        return {
            "run": name,
            "group": group.name if group else "",
            "seed": run.settings.seed,
            "data": run.description.data.name,
            "generations": run.generations,
            "trainings": len(run.statistics.progress()),
            "best": best and best.fitness,
            "parameters": best and best.parameters,
            "test": tested[-1].score if tested else None,
        }

    def contrasts(self) -> list[Contrast]:
        """Each pair of groups that have two runs or more, on the same data with the same metric."""
        groups = [group for group in self.groups if len(group.runs) > 1]
        found = [c for pair in combinations(groups, 2) if (c := contrast(*pair))]
        corrected, floor = {}, 0.0
        for rank, one in enumerate(sorted(found, key=lambda one: one.p)):
            corrected[one] = floor = max(floor, min(one.p * (len(found) - rank), 1))
        return [one._replace(p=corrected[one]) for one in found]

    def sentence(self, found: Contrast) -> str:
        objective = next(g for g in self.groups if g.name == found.first).runs[0].objective
        scale, digits, unit = (100, "+.2f", " points") if objective.is_share else (1, "+.3g", "")
        difference, low, high = (format(scale * value, digits) for value in found[3:6])
        verdict = "A difference" if found.p < 0.05 else "No clear difference"
        return (
            f"{verdict} after {found.trainings} trainings: {found.first} minus {found.second} is"
            f" {difference}{unit} (95% interval {low} to {high}; p = {found.p:.2g};"
            f" A = {found.effect:.2f}). {found.caveat}"
        ).strip()

    def __repr__(self) -> str:
        groups = [f"{group.name}: {counted(len(group.runs), 'run')}" for group in self.groups]
        sentences = map(self.sentence, self.contrasts())
        return "\n".join([*groups, *self.differences(), *sentences, *self.warnings])


def repr_of(value: Any) -> str:
    return repr(getattr(value, "meaning", value))


def contrast(first: Group, second: Group) -> Contrast | None:
    from scipy import stats

    mine, theirs = traits(first.runs[0]), traits(second.runs[0])
    trainings = min(first.curves.shape[1], second.curves.shape[1])
    if any(mine[key] != theirs[key] for key in ("data", "fitness")) or not trainings:
        return None
    a, b = first.curves[:, trainings - 1], second.curves[:, trainings - 1]
    if np.isnan([*a, *b]).any():
        return None
    low = high = difference = float(a.mean() - b.mean())
    if a.std() or b.std():
        low, high = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    score = first.runs[0].objective.score
    wins, p = stats.mannwhitneyu(list(map(score, a)), list(map(score, b)))
    unequal = [key for key in sorted(TRAINING_SETTINGS) if mine[key] != theirs[key]]
    caveat = f"Their budgets are unequal: {', '.join(unequal)}." if unequal else ""
    effect = float(wins) / (len(a) * len(b))
    return Contrast(
        first.name,
        second.name,
        trainings,
        difference,
        float(low),
        float(high),
        float(p),
        effect,
        caveat,
    )
