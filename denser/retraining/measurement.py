"""The figures of a finished model on examples that it was not trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.store.objective import Objective
from denser.training import Metric, find_metric
from denser.training.metrics import SHIPPED

MISTAKES_KEPT = 24
MOST_CONFUSED = 100  # classes, for a confusion matrix


class Mistake(NamedTuple):
    example: int  # its row in the split
    truth: int | float
    answer: int | float
    confidence: float  # in a regression: the size of the error


def metrics_for(fitness: str | None, outputs: int) -> tuple[Metric, ...]:
    """The shipped metrics that suit the data. The run's own stands first, where it applies."""
    suitable = [metric for metric in SHIPPED if metric.for_classes == (outputs > 1)]
    if fitness not in {metric.name for metric in SHIPPED if metric not in suitable}:
        suitable.insert(0, find_metric(fitness, outputs))
    return tuple(dict.fromkeys(suitable))


class TestReport(BaseModel):
    __test__ = False  # not one for pytest
    model_config = ConfigDict(ser_json_inf_nan="constants")

    objective: Objective
    scores: dict[str, float]  # by metric
    examples: int
    confusion: list[list[int]] = []  # rows are true classes, columns are answers
    mistakes: list[Mistake]  # the worst ones

    @classmethod
    def of(cls, outputs: np.ndarray, truth: np.ndarray, metrics: Sequence[Metric]) -> "TestReport":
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
        return self.scores.get("accuracy")

    @property
    def score(self) -> float:
        """By the run's own metric."""
        return self.scores[self.objective.name]

    def __repr__(self) -> str:
        shown = self.objective.show(self.score, digits=2)
        return f"<{self.objective.title} {shown} on {self.examples:,} examples>"

    __str__ = __repr__
