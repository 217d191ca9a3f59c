"""Several retrainings together: their mean and spread, and the mean of their answers."""

import statistics
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from denser.errors import DenserError
from denser.retraining.measurement import TestReport
from denser.retraining.retraining import Retraining
from denser.store.objective import Objective


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # the sample's standard deviation; None for one value
    seeds: int

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        deviation = statistics.stdev(values) if values[1:] else None
        return cls(statistics.fmean(values), deviation, len(values))

    def show(self, objective: Objective) -> str:
        parts = [objective.show(value, digits=2) for value in self[:2] if value is not None]
        return " ± ".join(parts)


class Ensemble:
    def __init__(self, members: Sequence[Retraining]) -> None:
        self.members = sorted(set(members), key=lambda one: one.id)
        if len({(one.retrainer, one.record.data.fingerprint) for one in self.members}) != 1:
            raise DenserError("An ensemble needs retrainings of one run, all on the same data.")
        self.retrainer, self.objective = self.members[0].retrainer, self.members[0].record.objective

    def wait(self, progress: bool = True) -> "Ensemble":
        try:
            for member in self.members:
                member.wait(progress)
        except KeyboardInterrupt:
            for member in self.members:
                member.cancel()
            raise
        return self

    def validate(self, copies: int = 1) -> TestReport:
        """The ensemble's figures on the validation split: choose by these."""
        return self.retrainer.trial(self.members, "validation", copies)

    def test(self, copies: int = 1) -> TestReport:
        """Its figures on the test split, over `copies` augmented copies of each example."""
        return self.retrainer.trial(self.members, "test", copies)

    def spread(self, split: str = "validation", copies: int = 1) -> dict[str, Spread]:
        """For each network: the scores of its seeds, each on its own."""
        self.retrainer.trial(self.members, split, copies)  # measures them all at once
        scores: dict[str, list[float]] = {}
        for one in self.members:
            report = self.retrainer.trial([one], split, copies)
            scores.setdefault(one.record.name, []).append(report.score)
        return {name: Spread.of(values) for name, values in scores.items()}

    @cached_property
    def model(self) -> Any:
        """One Keras model that averages the members. This imports Keras."""
        return self.retrainer.keras_model(self.members)

    def __repr__(self) -> str:
        return f"<Ensemble of retrainings {', '.join(str(one.id) for one in self.members)}>"
