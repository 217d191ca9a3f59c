"""The training loop, for a search and for a retraining alike."""

import math
import time
from collections.abc import Iterator
from itertools import count

import keras
import numpy as np

from denser.data import Split, TrainingData
from denser.network import Network
from denser.training import backend
from denser.training.model import (
    build_model,
    calibrate,
    forward_batch_size,
    load_weights,
    predict,
    save_model,
)
from denser.training.recipes import augment, learning_rate
from denser.training.steps import fastest_step
from denser.training.tasks import Point, Progress, Report, Result, Train

HELD_OUT = 0.1  # of the training examples, for early stopping
POINTS_PER_EPOCH = 4


class Diverged(Exception):
    pass


def train(task: Train, data: TrainingData, report: Report) -> Result:
    started = time.monotonic()
    curve: list[Point] = []
    accuracy, saved = None, None
    try:
        training = Training(task, data, report, curve)
        status, reason = "ok", training.run()
        accuracy = curve[-1].validation_accuracy
        saved = save_model(training.model) if task.keep else None
    except Diverged as error:
        status, reason = "diverged", f"{error} A lower learning rate may help."
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        status, reason = "out-of-memory", "The device ran out of memory."
    finally:
        keras.backend.clear_session()
    device = f"{backend.current.device} ({keras.backend.backend()})"
    return Result(status, reason, accuracy, tuple(curve), time.monotonic() - started, device, saved)


def is_out_of_memory(error: Exception) -> bool:
    """Python's, TensorFlow's, PyTorch's and JAX's ways to say it."""
    names = ("MemoryError", "ResourceExhausted", "RESOURCE_EXHAUSTED")
    return any(name in f"{type(error).__name__}: {error}" for name in names)


class Training:
    """One network on its way through its budget."""

    def __init__(self, task: Train, data: TrainingData, report: Report, curve: list[Point]) -> None:
        self.started = time.monotonic() - (time.time() - task.since if task.since else 0)
        self.task, self.data, self.report, self.curve = task, data, report, curve
        self.network = Network(task.phenotype, data.shape, data.classes)
        self.learning = self.network.phenotype.learning.properties
        self.epochs = min(task.epochs or math.inf, self.learning["epochs"] or math.inf)
        self.rng = np.random.default_rng(task.seed)

        # Early stopping has examples of its own: on the validation split it would flatter fitness.
        self.examples, self.held_out = data.train, None
        if (self.learning["early_stop"] or math.inf) < self.epochs and len(data.train) >= 20:
            size = round(HELD_OUT * len(data.train))
            self.examples, self.held_out = data.train.divide(size, task.seed)
        self.batch_size = min(self.learning["batch_size"], len(self.examples))
        self.steps_per_epoch = len(self.examples) // self.batch_size

        keras.utils.set_random_seed(task.seed)
        self.model = build_model(self.network, self.examples.x)
        if task.weights:
            load_weights(self.model, task.weights)
        self.step = fastest_step(self.model, self.network.phenotype.learning, self.batch_size)
        self.steps_taken = 0
        self.stepping_since = time.monotonic()

    def run(self) -> str:
        """Train, and say why if it ended early."""
        best_loss, best_epoch, best_weights = math.inf, 0, None
        for epoch in count(1):
            self.run_epoch()
            finished, note = self.done() >= 1, ""
            if self.held_out:
                loss, _ = self.measure(self.held_out)
                if loss < best_loss:
                    best_loss, best_epoch, best_weights = loss, epoch, self.model.get_weights()
                elif not finished and epoch - best_epoch >= self.learning["early_stop"]:
                    self.model.set_weights(best_weights)
                    finished = True
                    note = f"Stopped early after epoch {epoch}, and kept epoch {best_epoch}."
            if finished or self.task.keep:
                _, accuracy = self.measure(self.data.validation)
                self.curve[-1] = self.curve[-1]._replace(validation_accuracy=accuracy)
            if finished:
                break
        return note

    def run_epoch(self) -> None:
        recent: list[tuple[float, float]] = []
        for number, (x, targets) in enumerate(self.batches(), start=1):
            rate = learning_rate(self.learning, self.steps_taken, self.done(ahead=0.5))
            recent.append(self.step(x, targets, rate))
            self.steps_taken += 1
            if not math.isfinite(recent[-1][0]):
                raise Diverged(f"The loss became {recent[-1][0]} at step {self.steps_taken}.")

            done = self.done()
            last = done >= 1 or number == self.steps_per_epoch
            if last or len(recent) >= max(self.steps_per_epoch / POINTS_PER_EPOCH, 10):
                means = np.mean(recent, axis=0).round(4).tolist()
                self.curve.append(Point(round(self.steps_taken / self.steps_per_epoch, 3), *means))
                recent.clear()
            spent = time.monotonic() - self.stepping_since
            self.report(Progress(done, spent * (1 - done) / done, tuple(self.curve)))
            if last:
                return

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """One epoch in equal batches. The few examples left over differ from epoch to epoch."""
        smoothing, classes = self.learning["label_smoothing"], self.data.classes
        order = self.rng.permutation(len(self.examples))
        for rows in order[: self.steps_per_epoch * self.batch_size].reshape(-1, self.batch_size):
            x = augment(self.examples.x[rows], self.learning, self.rng)
            targets = np.full((len(rows), classes), smoothing / classes, dtype=np.float32)
            targets[np.arange(len(rows)), self.examples.y[rows]] += 1 - smoothing
            yield x.astype(np.float32), targets

    def done(self, ahead: float = 0) -> float:
        """The share of the budget that is spent, `ahead` steps from now: in steps, or in time."""
        share = (self.steps_taken + ahead) / (self.epochs * self.steps_per_epoch)
        if self.task.seconds is not None:
            spent = time.monotonic() - self.stepping_since
            # Leave time to validate: a forward pass costs under half of a training step.
            per_example = spent / (max(self.steps_taken, 20) * self.batch_size)
            reserve = 0.5 * per_example * len(self.data.validation)
            allowed = self.task.seconds - (self.stepping_since - self.started) - reserve
            share = max(share, (spent + 1e-3) / max(allowed, 1e-3))
        return min(share, 1.0)

    def measure(self, split: Split) -> tuple[float, float]:
        """The loss and the accuracy of the present weights."""
        size = forward_batch_size(self.network)
        rows = np.random.default_rng(self.task.seed).permutation(len(self.examples))[:1024]
        calibrate(self.model, self.examples.x[rows], size)
        answers = predict(self.model, split.x, size)
        if not np.isfinite(answers).all():
            raise Diverged(f"The outputs became NaN by step {self.steps_taken}.")
        loss = -np.log(answers[np.arange(len(split)), split.y] + 1e-7).mean()
        return float(loss), float((answers.argmax(axis=1) == split.y).mean())
