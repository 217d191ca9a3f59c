"""The one model that stands for a run. No test score has a say in which it is."""

import math
import statistics
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from denser.data import DataInfo
from denser.retraining.ensemble import Ensemble
from denser.retraining.measurement import Measurement, TestReport, name_of
from denser.retraining.retraining import Retraining
from denser.store.objective import Objective
from denser.wording import counted

if TYPE_CHECKING:
    from denser.retraining.retrainer import Retrainer


@dataclass(frozen=True, repr=False)
class RunResult:
    """The model or ensemble that a run reports, as `run.result` gives it.

    Attributes:
        members: Its retrainings: one, or those of the ensemble.
        marked: Whether the user chose it, with `run.mark_result`.
        validation: Its validation score. None for an ensemble that has not been validated.
        test: Its plain test; or else its first one over augmented copies; None if it has none.
        copies: The augmented copies of each example in that test; 1 for none.
        tests: How many tests the run has made on the same data, with those of removed models.
            An ensemble's test counts once.
        passed_over: The best retraining by validation, if that beats the result but was never
            tested, and so could not be chosen. None for a marked result.
    """

    members: tuple[Retraining, ...]
    marked: bool
    validation: float | None
    test: TestReport | None
    copies: int
    tests: int
    passed_over: Retraining | None = None

    @property
    def ids(self) -> tuple[int, ...]:
        """The ids of its retrainings."""
        return tuple(one.id for one in self.members)

    @property
    def name(self) -> str:
        """Such as "R3", or "the ensemble of R1, R2"."""
        return name_of(self.ids)

    @property
    def trained(self) -> Retraining | Ensemble:
        """The retraining or the ensemble itself, to test, to use or to export."""
        return Ensemble(self.members) if self.members[1:] else self.members[0]

    @property
    def data(self) -> DataInfo:
        """The data that it was trained and measured on."""
        return self.members[0].record.data

    @property
    def objective(self) -> Objective:
        """The metric of its scores."""
        return self.members[0].record.objective

    @property
    def warning(self) -> str:
        """Which of its retrainings went wrong, and how; empty if none did."""
        return self.trained.warning

    @property
    def choice(self) -> str:
        """How it came to be the result, in words."""
        if self.marked:
            return "marked"
        how = "the only one tested" if self.tests == 1 else "the best by validation of those tested"
        if other := self.passed_over:
            how += f"; R{other.id} has a better validation score, but has not been tested"
        return how

    @property
    def figure(self) -> str:
        """Its test score in words, with the metric and the data."""
        if not self.test:
            return f"not yet tested on {self.data.name}"
        score = self.objective.show(self.test.score, digits=2)
        copies = f" over {self.copies} augmented copies" * (self.copies > 1)
        where = f"on {self.data.name}{copies}"
        return f"test {self.objective.title} {score} {where} ({self.test.uncertainty})"

    def summary(self) -> dict[str, Any]:
        """Its facts as plain values, for JSON."""
        return {
            "retrainings": list(self.ids),
            "marked": self.marked,
            "data": self.data.name,
            "metric": self.objective.name,
            "validation": self.validation,
            "test": self.test.score if self.test else None,
            "interval": self.test and self.test.interval,
            "why_no_interval": self.test and self.test.why_no_interval,
            "baselines": {one.kind: one.score for one in self.test.baselines} if self.test else {},
            "copies": self.copies,
            "tests": self.tests,
            "warning": self.warning,
        }

    def __repr__(self) -> str:
        tests = counted(self.tests, "test")
        text = f"Result: {self.name} ({self.choice}), {self.figure}; {tests} made on that data"
        return f"<{text}. {self.warning}>" if self.warning else f"<{text}>"


def find_result(retrainer: "Retrainer") -> RunResult | None:
    """The marked one; else the best by validation among those tested on the run's own data."""
    tests = retrainer.tests
    if retrainer.marked:
        return describe(retrainer, retrainer.marked, tests)
    candidates = [describe(retrainer, test.members, tests) for test in tests]
    own = [
        found
        for found in candidates
        if all(one.on_own_data and one.status == "ok" for one in found.members)
    ]
    if not own:
        return None
    best = max(own, key=merit)  # of equals, the one that was tested first
    finished = [
        describe(retrainer, (one.id,), tests)
        for one in list(retrainer.retrainings.values())
        if one.on_own_data and one.status == "ok" and one not in best.members
    ]
    better = [other for other in finished if merit(other) > merit(best)]
    return replace(best, passed_over=max(better, key=merit).members[0]) if better else best


def merit(result: RunResult) -> float:
    """An ensemble of format 1 may not have been validated. It ranks as its mean member."""
    score = result.validation
    if score is None:
        score = statistics.fmean(one.validation or 0 for one in result.members)
    return -math.inf if math.isnan(score) else result.objective.score(score)


def describe(
    retrainer: "Retrainer", ids: tuple[int, ...], all_tests: list[Measurement]
) -> RunResult:
    members = tuple(retrainer.retrainings[id] for id in ids)
    validation = members[0].validation
    if members[1:]:
        together = retrainer.measurements.reports.get((ids, "validation", 1))
        validation = together.score if together else None
    data = members[0].record.data.fingerprint
    tests = [
        test
        for test in all_tests
        if retrainer.retrainings[test.members[0]].record.data.fingerprint == data
    ]
    own = (test for test in tests if test.members == ids)
    test = min(own, key=lambda test: test.copies > 1, default=None)
    report, copies = (test.report, test.copies) if test else (None, 1)
    return RunResult(members, ids == retrainer.marked, validation, report, copies, len(tests))
