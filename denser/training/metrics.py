"""The metrics that can serve as the fitness."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from denser.errors import DenserError
from denser.fingerprints import fingerprint
from denser.search.candidate import LOSS
from denser.wording import suggest


@dataclass(frozen=True)
class Metric:
    name: str
    function: Callable[[np.ndarray, np.ndarray], Any]  # (truth, predictions) -> a number
    maximise: bool = True
    for_classes: bool | None = None  # None: for classes and for numbers
    probabilities: bool = False
    is_share: bool = False  # from 0 to 1, and shown in percent
    balanced: bool = False  # whether a rare class counts as much as a common one

    @property
    def fingerprint(self) -> str:
        """The fingerprint of a user's metric as it is now. It is empty for a shipped metric."""
        if self in SHIPPED:
            return ""
        return fingerprint((self.function, self.probabilities))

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


def accuracy(truth: np.ndarray, answers: np.ndarray) -> float:
    return float(np.mean(truth == answers))


def balanced_accuracy(truth: np.ndarray, answers: np.ndarray) -> float:
    """The mean, over the classes, of the fraction that is predicted correctly."""
    return float(np.mean([(answers[truth == c] == c).mean() for c in np.unique(truth)]))


def macro_f1(truth: np.ndarray, answers: np.ndarray) -> float:
    from sklearn.metrics import f1_score  # takes a second to import

    return f1_score(truth, answers, average="macro", zero_division=0)


def rmse(truth: np.ndarray, answers: np.ndarray) -> float:
    return np.sqrt(np.mean((truth.astype(float) - answers) ** 2))


def mae(truth: np.ndarray, answers: np.ndarray) -> float:
    from sklearn.metrics import mean_absolute_error

    return mean_absolute_error(truth.astype(float), answers)


def log_loss(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean of −log(p), where p is the probability that the right class was given."""
    right = probabilities[np.arange(len(truth)), truth]
    return -float(np.log(np.maximum(right, np.finfo(right.dtype).eps), dtype=float).mean())


def roc_auc(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean, over the classes that occur, of each one's area against all the others."""
    from sklearn.metrics import roc_auc_score

    classes = np.unique(truth)
    if len(classes) == 1:
        return math.nan
    classes = classes[1:] if probabilities.shape[1] == 2 else classes  # both have the same area
    return float(np.mean([roc_auc_score(truth == c, probabilities[:, c]) for c in classes]))


SHIPPED = (
    Metric("accuracy", accuracy, for_classes=True, is_share=True),
    Metric("balanced-accuracy", balanced_accuracy, for_classes=True, is_share=True, balanced=True),
    Metric("f1", macro_f1, for_classes=True, is_share=True, balanced=True),
    Metric("roc-auc", roc_auc, for_classes=True, probabilities=True, is_share=True),
    Metric(LOSS, log_loss, maximise=False, for_classes=True, probabilities=True),
    Metric("rmse", rmse, maximise=False, for_classes=False),
    Metric("mae", mae, maximise=False, for_classes=False),
)
# A user's metric can take any other name, so that a new release never breaks her program.
BASIC = ("accuracy", "balanced-accuracy", "f1", "rmse")
METRICS = {metric.name: metric for metric in SHIPPED}


def losses(truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """What training minimises, for each example: the squared error, or the cross-entropy."""
    if outputs.shape[1] == 1:
        return (outputs[:, 0].astype(float) - truth) ** 2
    return -np.log(outputs[np.arange(len(truth)), truth] + 1e-7)


def register_metric(
    name: str,
    function: Callable[[np.ndarray, np.ndarray], float],
    *,
    maximise: bool,
    probabilities: bool = False,
) -> None:
    """Register your own metric, so that a run can use it: `Run(..., fitness=name)`.

    Args:
        name: The metric's name.
        function: Called as `function(targets, predictions)` with two arrays, and returns a score.
            The predictions are class numbers, or the predicted numbers in a regression.
        maximise: Whether a higher score is better.
        probabilities: Pass a row of class probabilities for each example, instead of its class.
    """
    if name in BASIC:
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
