"""What a fitness can measure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from denser.errors import DenserError
from denser.wording import suggest


@dataclass(frozen=True)
class Metric:
    name: str
    function: Callable[[np.ndarray, np.ndarray], Any]  # (truth, predictions) -> a number
    maximise: bool = True
    for_classes: bool | None = None  # None: for classes and for numbers
    probabilities: bool = False

    def __call__(self, truth: np.ndarray, answers: np.ndarray) -> float:
        """`answers` has a network's outputs for each example."""
        if answers.shape[1] == 1:
            answers = answers[:, 0]
        elif not self.probabilities:
            answers = answers.argmax(axis=1)
        try:
            return float(self.function(truth, answers))
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise DenserError(f"The metric {self.name} failed. {problem}") from None


def balanced_accuracy(truth: np.ndarray, answers: np.ndarray) -> float:
    """The mean, over the classes, of the share that is recognised."""
    return float(np.mean([(answers[truth == c] == c).mean() for c in np.unique(truth)]))


def macro_f1(truth: np.ndarray, answers: np.ndarray) -> float:
    from sklearn.metrics import f1_score  # takes a second to import

    return f1_score(truth, answers, average="macro", zero_division=0)


def rmse(truth: np.ndarray, answers: np.ndarray) -> float:
    return np.sqrt(np.mean((truth.astype(float) - answers) ** 2))


SHIPPED = (
    Metric("accuracy", lambda truth, answers: np.mean(truth == answers), for_classes=True),
    Metric("balanced-accuracy", balanced_accuracy, for_classes=True),
    Metric("f1", macro_f1, for_classes=True),
    Metric("rmse", rmse, maximise=False, for_classes=False),
)
METRICS = {metric.name: metric for metric in SHIPPED}


def register_metric(
    name: str,
    function: Callable[[np.ndarray, np.ndarray], float],
    *,
    maximise: bool,
    probabilities: bool = False,
) -> None:
    """Make `function(truth, predictions)` a fitness: `Run(..., fitness=name)`.

    Predictions are class numbers, or with `probabilities` a row for each example; in a regression
    they are the predicted numbers. `maximise` says whether a higher value is better.
    """
    if any(metric.name == name for metric in SHIPPED):
        raise DenserError(f"{name} is one of the shipped metrics. Choose another name.")
    METRICS[name] = Metric(name, function, maximise, None, probabilities)


def find_metric(name: str | None, outputs: int) -> Metric:
    """The metric of that name, or the usual one, for a network with this many outputs."""
    name = name or ("accuracy" if outputs > 1 else "rmse")
    metric = METRICS.get(name) or METRICS.get(name.lower().replace("_", "-").replace(" ", "-"))
    if not metric:
        raise DenserError(
            f"The metric {name} is not registered. {suggest(name, METRICS)}"
            f' For your own, call denser.register_metric("{name}", function, maximise=...).'
        )
    if metric.for_classes not in (None, outputs > 1):
        target = "classes" if outputs > 1 else "a number to predict"
        raise DenserError(f"The fitness cannot be {name}, since the data has {target}.")
    return metric
