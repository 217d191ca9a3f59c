"""Sound conclusions from many runs. The unit is the run, never the individual."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from denser.analysis import measures
from denser.analysis.contrasts import FEWEST_RUNS, Contrast, contrast, samples_of
from denser.analysis.groups import Group, ambiguous_names, by_code, same_search, traits, yardstick
from denser.analysis.measures import Measure
from denser.errors import DenserError
from denser.search.budget import TRAINING_SETTINGS
from denser.store.objective import Objective
from denser.wording import counted, listed, printable

if TYPE_CHECKING:
    import pandas as pd

    from denser.runs import Run

LONGEST_NAME = 18  # of a group, so that it fits a chart and a table


class Comparison:
    """Many runs side by side, as `denser.compare` gives them. Print it for its conclusions.

    Args:
        runs: The runs, by the names to show.
        unreadable: For each name that could not be opened, the reason.

    Attributes:
        groups: The runs that differ only in their seed, each with a `name` and its `runs`. A
            long name gives way to the strategy and a number, and is then the `details`.
        warnings: Sentences on what is left out, or is not comparable.
    """

    def __init__(self, runs: dict[str, Run], unreadable: dict[str, str]) -> None:
        runs = {printable(name): run for name, run in runs.items()}
        unreadable = {printable(name): printable(why) for name, why in unreadable.items()}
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
            for words, runs_of_one_code in by_code(members).items():
                self._add_group(runs_of_one_code, words)
        self._ambiguous = ambiguous_names(self.group_of)
        self.warnings += self._warnings_on_code()
        if stale := sum(
            bool(run.lookups) and not measures.tested(run).name for run in runs.values()
        ):
            self.warnings.append(
                f"In {counted(stale, 'run')}, the network that was tested is not the best, so its"
                " score is left out. run.test() tests the best."
            )
        if len({yardstick(group.runs[0], self._ambiguous) for group in self.groups}) > 1:
            self.warnings.append("The runs differ in data or metric. Those are not compared.")
        elif budgets := sorted(TRAINING_SETTINGS & set(self.varying)):
            self.warnings.append(f"The groups have unequal budgets: {', '.join(budgets)}.")
        for name, run in runs.items():
            if (result := run.result) and result.warning:
                self.warnings.append(f"In {name}, {result.warning}")
            if result and not result.members[0].on_own_data:
                self.warnings.append(f"The result of {name} is on other data: {result.figure}.")

    def _warnings_on_code(self) -> list[str]:
        """Sentences on results that could pass for those of other code under the same name."""
        found = [
            f"The {name} has different code in different runs. Each version has its own group."
            for name in self._ambiguous
        ]
        for group in self.groups:
            found += [
                f"The runs of {group.name} were made with other code than is now registered"
                f" as the {name}."
                for name in group.runs[0].edited_code
                if name not in self._ambiguous
            ]
            unknown = sum(not any(run.fingerprints.values()) for run in group.runs)
            if 0 < unknown < len(group.runs):
                found.append(
                    f"In {group.name}, the code of {counted(unknown, 'run')} is not recorded, and"
                    " may differ from that of the others."
                )
        return found

    def _add_group(self, members: list[Run], words_on_code: str) -> None:
        values = self.values(members[0])
        if "strategy" in values:  # its defaults go without saying
            named = {
                "strategy",
                "grammar",
                "data",
                *TRAINING_SETTINGS,
                *members[0].description.choices.given,
            }
            values = {key: value for key, value in values.items() if key in named}
        name = ", ".join(
            v if k in ("strategy", "grammar", "data") else f"{k} {v}" for k, v in values.items()
        )
        strategy = printable(members[0].settings.strategy)
        number = 1 + sum(bool(group.details) for group in self.groups)
        name = details = printable((name or strategy) + words_on_code)
        if len(name) > LONGEST_NAME or any(group.name == name for group in self.groups):
            name = f"{strategy[: LONGEST_NAME - 4]} {number}"
        longest_last = sorted(members, key=lambda run: len(run.individuals))
        by_seed = {run.settings.seed: run for run in longest_last}
        group = Group(name, list(by_seed.values()), details if details != name else "")
        names = {run: name for name, run in self.runs.items()}
        if twins := [run for run in members if run not in group.runs]:
            pairs = (f"{names[run]} and {names[by_seed[run.settings.seed]]}" for run in twins)
            self.warnings.append(
                f"In {name}, {counted(len(twins), 'run')} with another's seed: {'; '.join(pairs)}."
                " A seed counts once."
            )
        lengths = {run: len(run.statistics.trainings()) for run in group.runs}
        shortest = min(lengths, key=lengths.__getitem__)
        if lengths[shortest] < 0.75 * np.median(list(lengths.values())):
            self.warnings.append(
                f"In {name}, {names[shortest]} has only {counted(lengths[shortest], 'training')},"
                " so all its group's runs are cut back to that for their mean and their curve."
            )
        self.groups.append(group)
        self.group_of |= dict.fromkeys(members, group)

    def values(self, run: Run) -> dict[str, str]:
        """The run's value for each trait that varies."""
        own = traits(run) | {"data": run.description.data.name, "grammar": run.grammar.name}
        mark = f" ({crc32(repr(own['initial']).encode()):08x})" if own["initial"] else ""
        own["initial"] = counted(len(own["initial"]), "network") + mark  # their texts are too long
        return {key: listed(own[key]) for key in self.varying if key in own}

    @property
    def comparable(self) -> list[Group]:
        """The groups with the data and the metric that most runs have."""
        keys = [yardstick(group.runs[0], self._ambiguous) for group in self.groups]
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
        `metric` and on `data`. `tests` counts all the tests that it made on that data. With several
        objectives there is also the `hypervolume` of its front.
        """
        best, group, tested = run.best_so_far, self.group_of.get(run), measures.tested(run)
        row = {
            "run": name,
            "group": group.name if group else "",
            "seed": run.settings.seed,
            "data": run.description.data.name,
            "generations": run.generations,
            "trainings": len(run.statistics.progress()),
            "best": best and best.fitness,
            "parameters": best and best.parameters,
            "test": tested.score,
            "metric": run.objective.name,
            "result": tested.name,
            "tests": tested.tests,
        }
        if volume := self.measures.get("hypervolume"):
            measured = group is not None and group in self._trading_off
            row["hypervolume"] = (volume.curve(run) or [None])[-1] if measured else None
        return row

    @cached_property
    def _trading_off(self) -> list[Group]:
        """The comparable groups with the objectives of the first that has several."""
        groups = [(group, group.runs[0].description) for group in self.comparable]
        wanted = next(
            (set(one.objectives) for _, one in groups if one.has_several_objectives), None
        )
        return [group for group, one in groups if set(one.trade_off) == wanted]

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """What the `comparable` groups can be compared by.

        Always "fitness"; with several objectives "hypervolume" too; and "test" if at least two
        groups have a test score for each of their runs.
        """
        groups = self.comparable
        objective = groups[0].runs[0].objective if groups else Objective()
        found = [measures.fitness(objective)]
        if runs := [run for group in self._trading_off for run in group.runs]:
            found.append(measures.hypervolume(runs))
        if sum(all(measures.tested(run).score is not None for run in g.runs) for g in groups) > 1:
            found.append(measures.test(objective))
        return {measure.name: measure for measure in found}

    def measured(self, measure: str) -> list[Group]:
        """The `comparable` groups that have this `measure`."""
        if measure not in self.measures:
            raise DenserError(
                f"These runs can be compared by {', '.join(self.measures)}, and not by {measure}."
                " A hypervolume needs several objectives, and test needs a test of every run."
            )
        return self._trading_off if measure == "hypervolume" else self.comparable

    def contrasts(self, measure: str = "fitness") -> list[Contrast]:
        """Each pair of groups that have two runs or more, on the same data with the same metric.

        `measure` is "fitness", "hypervolume" or "test".
        """
        among = self.groups if measure == "fitness" else self.measured(measure)
        samples = []
        for first, second in combinations([group for group in among if group.runs[1:]], 2):
            by = replace(self.measures[measure], objective=self._objective(first.name, measure))
            samples += [found] if (found := samples_of(first, second, by)) else []
        judged = sum(one.enough for one in samples)  # no verdict is risked on the others
        return [contrast(one, judged if one.enough else 1) for one in samples]

    def _objective(self, group: str, measure: str) -> Objective:
        if measure == "hypervolume":
            return self.measures[measure].objective
        return next(one for one in self.groups if one.name == group).runs[0].objective

    def sentence(self, found: Contrast) -> str:
        """A contrast that was `found`, in words. With too few runs, it has no interval and no p."""
        objective = self._objective(found.first, found.measure)
        what = {"fitness": "fitness", "test": f"test {objective.title}"}.get(
            found.measure, found.measure
        )
        within = f" in {what}" * (len(self.measures) > 1)
        scale, digits, unit = (100, "+.2f", " points") if objective.is_share else (1, "+.3g", "")
        difference, low, high = (format(scale * value, digits) for value in found[3:6])
        uneven = found.measure == "test" and "trainings" in found.caveat
        after = "" if uneven else f" after {found.trainings} trainings"
        start = (
            f"{found.verdict.capitalize()}{within}{after}:"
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
        found = [self.sentence(one) for measure in self.measures for one in self.contrasts(measure)]
        if self.groups[1:] and (single := sum(len(group.runs) == 1 for group in self.groups)):
            found.append(
                f"Too few runs to compare {counted(single, 'group')} of one seed."
                f" Each group needs {FEWEST_RUNS} or more."
            )
        return found

    def summaries(self) -> list[str]:
        """A line for each group: its runs, and the mean of each of its measures."""
        lines = []
        for group in self.groups:
            means = []
            for name, measure in self.measures.items() if group in self.comparable else ():
                values = group.curves_of(measure)[:, -1:] if group in self.measured(name) else None
                if values is not None and values.size and np.isfinite(values).all():
                    means.append(f"{name} {measure.objective.show(float(np.mean(values)))}")
            mean = f"; mean {', '.join(means)}" * bool(means and group.runs[1:])
            details = f" ({group.details})" * bool(group.details)
            lines.append(f"{group.name}{details}: {counted(len(group.runs), 'run')}{mean}")
        return lines

    def __repr__(self) -> str:
        groups = self.summaries()
        lines = [*groups, *self.differences(), *self.sentences(), *self.warnings]
        return "\n".join(map(printable, lines))


def repr_of(value: Any) -> str:
    return repr(getattr(value, "meaning", value))
