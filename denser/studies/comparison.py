"""Comparing groups of runs.

Each run counts as one observation. The networks of a run do not, since they are related.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from denser.errors import DenserError
from denser.runs import Run
from denser.search.budget import TRAINING_SETTINGS
from denser.store.objective import Objective
from denser.studies import cautions, measures
from denser.studies.contrasts import FEWEST_RUNS, Contrast, contrast, samples_of
from denser.studies.findings import Finding, conclude, explain, measure_title
from denser.studies.groups import Group, ambiguous_names, by_code, same_search, traits, yardstick
from denser.studies.means import Mean, means_of
from denser.studies.measures import Measure
from denser.wording import counted, in_words, listed, printable

if TYPE_CHECKING:
    import pandas as pd

TEST_DECIDES = (
    "Fitness does not decide the winner: it is too optimistic, because it was used to choose the"
    " networks."
)
LONGEST_NAME = 18  # of a group, so that it fits a chart and a table


class Comparison:
    """A comparison of many runs, as `denser.compare` returns it. Print it to see which group won.

    Args:
        runs: The runs, by the names to show.
        unreadable: For each name that could not be opened, the reason.

    Attributes:
        groups: The runs that differ only in their seed form a group, which has a `name` and its
            `runs`. If the name would be long, the group is named by its strategy and a number,
            and the long name is in its `details`.
        warnings: Sentences that say what is left out or cannot be compared.
    """

    def __init__(self, runs: dict[str, Run], unreadable: dict[str, str]) -> None:
        runs = {printable(name): run for name, run in runs.items()}
        unreadable = {printable(name): printable(why) for name, why in unreadable.items()}
        self.runs, self.unreadable = runs, unreadable
        self.warnings = [f"{name} cannot be read. {why}" for name, why in unreadable.items()]
        alike: list[tuple[dict[str, Any], list[Run]]] = []
        for name, run in runs.items():
            if not run.best_so_far:
                self.warnings.append(f"{name} has no evaluated network, so it is in no group.")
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
        self.warnings += [
            f"{in_words(names)} have the same seed, {seed}, although their settings differ."
            for seed, names in self._hand_ins_by_seed.items()
            if len({id(self.group_of.get(runs[name])) for name in names}) > 1
        ]
        self.warnings += cautions.on_code(self.groups, self._ambiguous)
        if len({yardstick(group.runs[0], self._ambiguous) for group in self.groups}) > 1:
            self.warnings.append(
                "The runs differ in data or metric. Only groups that agree in both are compared."
            )
        elif budgets := sorted(TRAINING_SETTINGS & set(self.varying)):
            self.warnings.append(f"The groups have unequal training budgets: {', '.join(budgets)}.")
        self.warnings += cautions.on_results(runs)

    @cached_property
    def _hand_ins_by_seed(self) -> dict[int, list[str]]:
        """The names of the packed runs. Those from `repeat` share their seeds on purpose."""
        names: dict[int, list[str]] = {}
        for name, run in self.runs.items():
            if run.is_packed and not re.fullmatch(r"seed-\d+", run.path.stem):
                names.setdefault(run.settings.seed, []).append(name)
        return names

    def _add_group(self, members: list[Run], words_on_code: str) -> None:
        values = self.values(members[0])
        if "strategy" in values:  # the strategy's default settings need no mention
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
        self.warnings += cautions.on_group(group, members, names)
        self.groups.append(group)
        self.group_of |= dict.fromkeys(members, group)

    def values(self, run: Run) -> dict[str, str]:
        """The grammar, data and settings of a `run`, as far as they differ between the groups."""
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
            found += [
                f"{group.name} differs from {self.groups[0].name}: {change}" for change in changes
            ]
        return found

    def table(self) -> pd.DataFrame:
        """A pandas DataFrame with one row for each run. `row` explains the columns."""
        import pandas as pd

        return pd.DataFrame([self.row(name, run) for name, run in self.runs.items()])

    def rows_of_files(self) -> list[dict[str, Any]]:
        """The rows of the `table`, followed by a row for each file that could not be read.

        The column `remark` says why a file could not be read, or which hand-ins share its seed.
        """
        rows = []
        for name, run in self.runs.items():
            sharing = self._hand_ins_by_seed.get(run.settings.seed, [])
            others = [other for other in sharing if other != name] if name in sharing else []
            remark = f"It has the same seed as {in_words(others)}." if others else ""
            rows.append(self.row(name, run) | {"remark": remark})
        return rows + [{"run": name, "remark": why} for name, why in self.unreadable.items()]

    def row(self, name: str, run: Run) -> dict[str, Any]:
        """One row of the `table`.

        Args:
            name: The name to show for the run.
            run: The run.

        Returns:
            The values by column. `trainings` is the number of evaluations. `best` is the best
            fitness, and `parameters` is the size of that network. `test` is the test score of the
            model or network that `result` names. Both scores are measured by `metric` on `data`.
            `tests` counts all tests that the run made on that data. With several objectives,
            `hypervolume` is the hypervolume of the run's Pareto front.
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

    def means(self) -> pd.DataFrame:
        """A pandas DataFrame with one row for each group, for a table in a paper.

        Returns:
            The columns `group`, `details`, `data`, `runs` and `evaluations`, and three columns for
            each measure of `means_of`, such as `test accuracy (mean)`, `test accuracy (95% low)`
            and `test accuracy (95% high)`. The last two bound the confidence interval of the mean.
        """
        import pandas as pd

        rows = []
        for group in self.groups:
            row = {
                "group": group.name,
                "details": group.details,
                "data": group.runs[0].description.data.name,
                "runs": len(group.runs),
                "evaluations": group.curves.shape[1],
            }
            for name, (mean, margin, _) in self.means_of(group).items():
                row[f"{name} (mean)"] = mean
                row[f"{name} (95% low)"] = np.nan if margin is None else mean - margin
                row[f"{name} (95% high)"] = np.nan if margin is None else mean + margin
            rows.append(row)
        return pd.DataFrame(rows)

    def means_of(self, group: Group) -> dict[str, Mean]:
        """The means of one `group`, by names such as "validation accuracy" and "test accuracy".

        The best fitness and the hypervolume are taken after as many evaluations as the group's
        shortest run has. The test score is there if every run has one of the same kind. Each mean
        has a `value`, and the `margin` of its 95% confidence interval (Student's t).
        """
        has_volume = group in self._trading_off
        return means_of(group, self.measures["hypervolume"] if has_volume else None)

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
        """The measures by which the `comparable` groups can be compared.

        "fitness" is always one of them, and "hypervolume" is one if there are several objectives.
        "test" is one if at least two groups have a test score for each of their runs.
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
        """Test each pair of groups for a difference.

        Both groups need two runs or more, on the same data and with the same metric. They are
        compared after the same number of evaluations, which is that of their shortest run.

        Args:
            measure: "fitness", "hypervolume" or "test".

        Returns:
            A named tuple for each pair. It has the groups `first` and `second`, their `means`, the
            `difference` of the means, its 95% confidence interval from `low` to `high`, the
            p-value `p`, the `effect` size and a `verdict`.
        """
        among = self.groups if measure == "fitness" else self.measured(measure)
        samples = []
        for first, second in combinations([group for group in among if group.runs[1:]], 2):
            by = replace(self.measures[measure], objective=self._objective(first.name, measure))
            samples += [found] if (found := samples_of(first, second, by)) else []
        judged = sum(one.enough for one in samples)  # only these pairs get a verdict
        return [contrast(one, judged if one.enough else 1) for one in samples]

    def _objective(self, group: str, measure: str) -> Objective:
        if measure == "hypervolume":
            return self.measures[measure].objective
        return next(one for one in self.groups if one.name == group).runs[0].objective

    def conclusion(self) -> str:
        """One sentence that says which group won, or that no group did.

        The groups are judged by their hypervolume if they have several objectives. Otherwise they
        are judged by their test scores if they have them, and else by their fitness.
        """
        for measure in self._deciding_measures():
            if found := self.contrasts(measure):
                return conclude([(one, self._objective(one.first, measure)) for one in found])
        if self.comparable[1:]:
            return conclude([])
        return "There is nothing to compare yet: that needs two groups of runs on the same data."

    def _deciding_measures(self) -> list[str]:
        """The names of the `measures`, the most decisive first."""
        return [name for name in ("hypervolume", "test", "fitness") if name in self.measures]

    def findings(self) -> list[Finding]:
        """All `contrasts` in words, each with a `subject`, a `verdict` and its named `numbers`."""
        findings, measures = [], self._deciding_measures()
        for measure in measures:
            for found in self.contrasts(measure):
                finding = explain(found, self._objective(found.first, measure))
                if measure == "fitness" and measures[0] == "test":
                    finding = finding._replace(verdict=f"{finding.verdict} {TEST_DECIDES}")
                findings.append(finding)
        return findings

    def sentence(self, found: Contrast) -> str:
        """A contrast that was `found`, as text: first the verdict, and then each number."""
        return str(explain(found, self._objective(found.first, found.measure)))

    def sentences(self) -> list[str]:
        """All `contrasts` as text, and a sentence on the groups that have only one run."""
        return [*map(str, self.findings()), *self.omissions()]

    def omissions(self) -> list[str]:
        """A sentence on the groups that are not compared because they have only one run."""
        single = sum(len(group.runs) == 1 for group in self.groups)
        if not (single and self.groups[1:]):
            return []
        return [
            f"{counted(single, 'group')} with only one run cannot be compared."
            f" Each group needs {FEWEST_RUNS} runs or more, with different seeds."
        ]

    def summaries(self) -> list[str]:
        """A line for each group, with its number of runs.

        The line of a group that is compared with no other group also has its means. The means of
        the other groups are in their `contrasts`, since they depend on where a pair is compared.
        """
        compared = {name for found in self.contrasts() for name in (found.first, found.second)}
        lines = []
        for group in self.groups:
            name = f"{group.name} ({group.details})" if group.details else group.name
            facts = [counted(len(group.runs), "run")]
            if group.runs[1:] and group in self.comparable and group.name not in compared:
                facts += self._means(group)
            lines.append(f"{name}: {', '.join(facts)}")
        return lines

    def _means(self, group: Group) -> list[str]:
        """The mean of each of a group's measures, as text."""
        means = []
        for name, measure in self.measures.items():
            if group in self.measured(name):
                values = group.curves_of(measure)[:, -1:]
                if values.size and np.isfinite(values).all():
                    mean = measure.objective.show(float(np.mean(values)))
                    means.append(f"mean {measure_title(name, measure.objective)} {mean}")
        return means

    def __repr__(self) -> str:
        paragraphs = [
            [self.conclusion()] if self.groups[1:] else [],
            *(text.split("\n") for text in self.sentences()),
            [*self.summaries(), *self.differences()],
            self.warnings,
        ]
        return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)


def repr_of(value: Any) -> str:
    return repr(getattr(value, "meaning", value))
