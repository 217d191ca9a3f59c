"""Several retrainings together: their mean and spread, and the mean of their answers."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from denser.errors import DenserError
from denser.retraining.measurement import TestReport
from denser.retraining.retraining import Retraining
from denser.retraining.using import Trained
from denser.store.objective import Objective


class Spread(NamedTuple):
    """The scores of one network over several seeds."""

    mean: float
    deviation: float | None  # the sample's standard deviation; None for one value
    seeds: int

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        """The mean and the standard deviation of `values`, one score for each seed."""
        deviation = statistics.stdev(values) if values[1:] else None
        return cls(statistics.fmean(values), deviation, len(values))

    def show(self, objective: Objective) -> str:
        """As text in the unit of the `objective`, such as "93.30% ± 0.15%"."""
        parts = [objective.show(value, digits=2) for value in self[:2] if value is not None]
        return " ± ".join(parts)


class Ensemble(Trained):
    """Several retrainings that answer together, with the mean of their outputs.

    `run.retrain_many` gives one, and so does `Ensemble([first, second])`.

    Args:
        members: Retrainings of one run, all on the same data.

    Attributes:
        members: The retrainings, by their ids.
        objective: The metric of their scores.
    """

    def __init__(self, members: Sequence[Retraining]) -> None:
        self.members = sorted(set(members), key=lambda one: one.id)
        if len({(one.retrainer, one.record.data.fingerprint) for one in self.members}) != 1:
            raise DenserError("An ensemble needs retrainings of one run, all on the same data.")
        self.retrainer, self.objective = self.members[0].retrainer, self.members[0].record.objective

    def wait(self, progress: bool = True) -> "Ensemble":
        """Return the ensemble when all members have ended, or raise why one of them failed.

        `progress` shows a bar meanwhile. An interrupt cancels those that this process trains.
        """
        try:
            for member in self.members:
                member.wait(progress)
        except KeyboardInterrupt:
            for member in self.members:
                member.cancel()
            raise
        return self

    @property
    def warning(self) -> str:
        """Which members went wrong, and how; empty if none did. See `Retraining.warning`."""
        return " ".join(one.warning for one in self.members if one.warning)

    def validate(self, copies: int = 1) -> TestReport:
        """The ensemble's figures on the validation split: choose by these.

        With `copies`, each answer is the mean over that many augmented copies of the example.
        """
        return self.retrainer.measure(self.members, "validation", copies)

    def test(self, copies: int = 1) -> TestReport:
        """The ensemble's figures on the test split. They are stored, and count as one test.

        With `copies`, each answer is the mean over that many augmented copies of the example.
        """
        return self.retrainer.measure(self.members, "test", copies)

    def groups(self) -> dict[str, list[Retraining]]:
        """The members that differ only in their seed, by the name of their network.

        Another network, recipe or length makes another group, and a seed counts once. Groups that
        would share a name get their members' ids after it: "#3 (R1, R2)".
        """
        groups: list[list[Retraining]] = []
        for one in self.members:
            group = next((group for group in groups if group[0].trained_like(one)), None)
            if group is None:
                groups.append([one])
            elif all(one.seeds != other.seeds for other in group):
                group.append(one)
        uses, named = Counter(group[0].record.name for group in groups), {}
        for group in groups:
            name, ids = group[0].record.name, ", ".join(f"R{one.id}" for one in group)
            named[name if uses[name] == 1 else f"{name} ({ids})"] = group
        return named

    def spread(self, split: str = "validation", copies: int = 1) -> dict[str, Spread]:
        """For each of the `groups`: the mean and the deviation of its seeds, each on its own.

        Args:
            split: "validation" or "test". The latter is the ensemble's one test.
            copies: Augmented copies of each example; 1 for none.
        """
        self.retrainer.measure(self.members, split, copies)  # this scores each member too
        reports = self.retrainer.measurements.reports
        return {
            name: Spread.of([reports[(one.id,), split, copies].score for one in group])
            for name, group in self.groups().items()
        }

    def __repr__(self) -> str:
        text = f"Ensemble of retrainings {', '.join(str(one.id) for one in self.members)}"
        return f"<{text}. {self.warning}>" if self.warning else f"<{text}>"
