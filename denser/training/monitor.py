"""The bookkeeping of a training: its clock, learning curve, progress reports and checkpoints."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from denser.training.checkpoint import LoopState, freeze, thaw
from denser.training.clock import Clock
from denser.training.failures import Diverged
from denser.training.metrics import Metric
from denser.training.request import Request
from denser.training.speedups import Speedups
from denser.training.steps import Steps
from denser.training.tasks import Point, Progress, Report

POINTS_PER_EPOCH, MOST_POINTS = 4, 2_000


class Monitor:
    """Follows one training. What it has noted is still there if the training fails."""

    def __init__(self, request: Request, report: Report) -> None:
        self.request, self.report, self.state = request, report, LoopState()
        started = time.monotonic() - (time.time() - request.since if request.since else 0)
        self.deadline = started + (request.seconds or math.inf)
        self.pace, self.speedups = 0.0, Speedups()

    def start(
        self, model: Any, steps: Steps, epochs: float, per_epoch: int, size: int, validation: int
    ) -> LoopState:
        """Resume from the request's checkpoint, if any, and start timing batches of this `size`."""
        self.variables, self.speedups = [*model.variables, *steps.state], steps.speedups
        self.per_epoch, self.size, self.classifies = per_epoch, size, model.output.shape[1] > 1
        if self.request.resume:
            self.state = thaw(self.request.resume, self.variables)
        total_steps = max(float(np.round(epochs * per_epoch)), 1)
        self.clock = Clock(self.state, total_steps, self.deadline, validation / size)
        self.checkpointed = time.monotonic()
        return self.state

    def batches_of_epoch(self) -> Iterator[range]:
        """The numbers of this epoch's remaining batches, as many at a time as one call takes."""
        number, finished = self.state.steps % self.per_epoch, False
        steps_per_point = math.ceil(max(self.per_epoch / POINTS_PER_EPOCH, 10))
        while number < self.per_epoch and not finished:
            self.send_progress(between_steps=True)
            to_point = min(steps_per_point - len(self.state.recent), self.per_epoch - number)
            count, began = min(to_point, self.clock.steps_at_once()), time.monotonic()
            yield range(number, number + count)
            self.clock.record((time.monotonic() - began) / count)
            number, self.pace = number + count, self.clock.step_time / self.size
            if (finished := self.clock.done() >= 1) or count == to_point:
                self.add_point()

    def record_steps(self, results: list[tuple[float, float]]) -> None:
        """Note the loss and the accuracy of each step."""
        for loss, accuracy in results:
            self.state.recent.append((loss, accuracy))
            self.state.steps += 1
            if not math.isfinite(loss):
                where = f"The loss became {loss} at step {self.state.steps}."
                raise Diverged(f"{where} A lower learning rate may help.")

    def record_validation(self, metric: Metric, y: np.ndarray, predictions: np.ndarray) -> float:
        """Add the validation score to the last point of the curve, and return that score."""
        if not math.isfinite(score := metric(y, predictions)):
            raise Diverged(f"Its {metric.name} is {score}.")
        self.state.curve[-1] = self.state.curve[-1]._replace(validation=score)
        return score

    def add_point(self) -> None:
        state = self.state
        loss, accuracy = np.mean(state.recent, axis=0).round(4).tolist()
        if len(state.curve) >= MOST_POINTS:  # thin out the older half
            del state.curve[: MOST_POINTS // 2 : 3]
        epoch = round(state.steps / self.per_epoch, 3)
        state.curve.append(Point(epoch, loss, accuracy if self.classifies else None))
        state.recent.clear()

    def send_progress(self, between_steps: bool = False) -> None:
        """Report how far the training has come. Only `between_steps` can it make a checkpoint."""
        checkpoint, every = None, self.request.checkpoints
        if between_steps and every is not None and time.monotonic() - self.checkpointed >= every:
            checkpoint, self.checkpointed = freeze(self.state, self.variables), time.monotonic()
        done = self.clock.done()
        left = self.state.seconds * (1 - done) / max(done, 1e-9)
        self.report(Progress(done, left, tuple(self.state.curve), checkpoint))
