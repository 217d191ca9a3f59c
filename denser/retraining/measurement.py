"""The figures of a finished model on examples that it was not trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from denser.errors import DenserError
from denser.store.objective import Objective
from denser.training import Metric, find_metric
from denser.training.metrics import SHIPPED

MISTAKES_KEPT = 24
MOST_CONFUSED = 100  # classes, for a confusion matrix


class Mistake(NamedTuple):
    """An example that a model got wrong."""

    example: int  # its row in the split
    truth: int | float
    answer: int | float
    confidence: float  # in a regression: the size of the error


def metrics_for(objective: Objective | None, outputs: int) -> tuple[Metric, ...]:
    """The shipped metrics that suit the data. The run's own stands first, where it applies."""
    suitable = [metric for metric in SHIPPED if metric.for_classes == (outputs > 1)]
    unsuitable = {metric.name for metric in SHIPPED if metric not in suitable}
    if objective and objective.name not in unsuitable:
        own = find_metric(objective.name, outputs)
        if own.maximise != objective.maximise:
            raise DenserError(
                f"This run has the metric {own.name} with maximise={objective.maximise}, and it is"
                f" now registered with maximise={own.maximise}. Register it as it was, or start a"
                " new run."
            )
        suitable.insert(0, own)
    return tuple(dict.fromkeys(suitable))


def name_of(members: Sequence[int]) -> str:
    """What the retrainings with these ids are called together."""
    return "the ensemble of " * (len(members) > 1) + ", ".join(f"R{id}" for id in members)


class TestReport(BaseModel):
    """The figures of a model or an ensemble on one split, as `test()` and `validate()` give them.

    Attributes:
        objective: The metric that `score` is by.
        scores: Each metric that suits the data, by its name.
        examples: How many examples were measured.
        confusion: Counts, with a row for each true class and a column for each answer. Empty in
            a regression, and above 100 classes.
        mistakes: The 24 most confident wrong answers, or the largest errors.
        warning: Which retraining went wrong, and how; empty if none did.
    """

    __test__ = False  # not one for pytest
    model_config = ConfigDict(ser_json_inf_nan="constants")

    objective: Objective
    scores: dict[str, float]
    examples: int
    confusion: list[list[int]] = []
    mistakes: list[Mistake]
    warning: str = Field(default="", exclude=True)

    @classmethod
    def of(cls, outputs: np.ndarray, truth: np.ndarray, metrics: Sequence[Metric]) -> "TestReport":
        """Score a model's `outputs` against the `truth`. The first of `metrics` gives `score`."""
        classes = outputs.shape[1]
        confusion = np.zeros((classes if 1 < classes <= MOST_CONFUSED else 0,) * 2, dtype=int)
        if classes > 1:
            answers, weights = outputs.argmax(axis=1), outputs.max(axis=1)
        else:
            answers, weights = outputs[:, 0], np.abs(outputs[:, 0] - truth)
        if confusion.size:
            np.add.at(confusion, (truth, answers), 1)
        worst = sorted(np.flatnonzero(answers != truth), key=lambda row: -weights[row])
        return cls(
            objective=Objective.of(metrics[0]),
            scores={metric.name: metric(truth, outputs) for metric in metrics},
            examples=len(truth),
            confusion=confusion.tolist(),
            mistakes=[
                Mistake(int(row), truth[row].item(), answers[row].item(), float(weights[row]))
                for row in worst[:MISTAKES_KEPT]
            ],
        )

    @property
    def accuracy(self) -> float | None:
        """The share of right answers; None in a regression."""
        return self.scores.get("accuracy")

    @property
    def score(self) -> float:
        """The score by the run's own metric."""
        return self.scores[self.objective.name]

    def __repr__(self) -> str:
        shown = self.objective.show(self.score, digits=2)
        text = f"{self.objective.title} {shown} on {self.examples:,} examples"
        return f"<{text}. {self.warning}>" if self.warning else f"<{text}>"

    __str__ = __repr__


class Measurement(NamedTuple):
    """One test or validation that was asked for, as `run.tests` lists them."""

    members: tuple[int, ...]  # the id of the retraining, or those of the ensemble
    split: str  # "test" or "validation"
    copies: int  # augmented copies of each example; 1 for none
    report: TestReport

    @property
    def name(self) -> str:
        """What was measured: "R3", or "the ensemble of R1, R2"."""
        return name_of(self.members)
