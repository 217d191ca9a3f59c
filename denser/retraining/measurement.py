"""The figures of a finished model on examples that it was not trained on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from denser.data import Split
from denser.errors import DenserError
from denser.retraining.baselines import Guess
from denser.retraining.uncertainty import Bootstrap, Interval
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
    named: dict[str, Metric] = {}
    return tuple(dict.fromkeys(named.setdefault(metric.name, metric) for metric in suitable))


def name_of(members: Sequence[int]) -> str:
    """What the retrainings with these ids are called together."""
    return "the ensemble of " * (len(members) > 1) + ", ".join(f"R{id}" for id in members)


class Baseline(BaseModel):
    """What a simpler method scores on the same examples.

    Attributes:
        kind: "trivial" for one answer to all, or "linear".
        name: What a sentence calls it.
        score: By the run's metric.
        lead: The 95% interval of how much better the network is, on the same drawn test sets.
    """

    model_config = ConfigDict(ser_json_inf_nan="constants")

    kind: str
    name: str
    score: float
    lead: Interval | None = None


class TestReport(BaseModel):
    """The figures of a model or an ensemble on one split, as `test()` and `validate()` give them.

    Attributes:
        objective: The metric that `score` is by.
        scores: Each metric that suits the data, by its name.
        interval: The 95% interval of `score`, for the luck of the examples.
        baselines: In a test, a trivial and a linear `Baseline`.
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
    interval: Interval | None = None
    baselines: list[Baseline] = []
    examples: int
    confusion: list[list[int]] = []
    mistakes: list[Mistake]
    warning: str = Field(default="", exclude=True)

    @classmethod
    def of(
        cls,
        outputs: np.ndarray,
        split: Split,
        metrics: Sequence[Metric],
        rivals: Sequence[Guess] = (),
    ) -> "TestReport":
        """Score a model's `outputs` and its `rivals` on a `split`. `metrics[0]` gives `score`."""
        classes, truth = outputs.shape[1], split.y
        confusion = np.zeros((classes if 1 < classes <= MOST_CONFUSED else 0,) * 2, dtype=int)
        if classes > 1:
            answers, weights = outputs.argmax(axis=1), outputs.max(axis=1)
        else:
            answers, weights = outputs[:, 0], np.abs(outputs[:, 0] - truth)
        if confusion.size:
            np.add.at(confusion, (truth, answers), 1)
        worst = sorted(np.flatnonzero(answers != truth), key=lambda row: -weights[row])
        scores = {metric.name: metric(truth, outputs) for metric in metrics}
        objective, bootstrap = Objective.of(metrics[0]), Bootstrap(split, metrics[0])
        score, drawn = scores[objective.name], bootstrap.scores(outputs)

        def against(rival: Guess) -> Baseline:
            theirs, better = bootstrap.score(rival.outputs), objective.score(1)
            leads = better * (drawn - bootstrap.scores(rival.outputs))
            lead = bootstrap.around(better * (score - theirs), leads)
            return Baseline(kind=rival.kind, name=rival.name, score=theirs, lead=lead)

        return cls(
            objective=objective,
            scores=scores,
            interval=bootstrap.interval(score, drawn),
            baselines=[one for one in map(against, rivals) if math.isfinite(one.score)],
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

    @property
    def reach(self) -> str:
        """The interval as text, such as "91.2% to 95.0%"; empty if it has none."""
        return " to ".join(map(self.objective.show, self.interval or ()))

    @property
    def beaten_by(self) -> list[Baseline]:
        """The baselines that score as well as the network, or better."""
        turned = self.objective.score
        return [one for one in self.baselines if turned(one.score) >= turned(self.score)]

    @property
    def verdict(self) -> str:
        """A sentence on the network against the baselines; empty if it has none."""
        unsure = [one for one in self.baselines if not one.lead or one.lead[0] <= 0]
        if self.beaten_by:
            return f"The network does not beat {' or '.join(one.name for one in self.beaten_by)}."
        if unsure:
            return (
                f"The network's lead over {' and '.join(one.name for one in unsure)} may be luck."
            )
        names = " and ".join(one.name for one in self.baselines)
        return names and f"The network clearly beats {names}."

    @property
    def comparison(self) -> str:
        """The baselines' scores and the `verdict`, in words; empty if it has none."""
        scores = (f"{one.name} scores {self.objective.show(one.score)}" for one in self.baselines)
        return self.verdict and f"On the same examples, {', and '.join(scores)}. {self.verdict}"

    def __repr__(self) -> str:
        shown = self.objective.show(self.score, digits=2)
        reach = f" (95% interval: {self.reach})" if self.interval else ""
        text = f"{self.objective.title} {shown} on {self.examples:,} examples{reach}"
        more = " ".join(filter(None, [self.comparison, self.warning]))
        return f"<{text}. {more}>" if more else f"<{text}>"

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
