"""A request's trainings: one alone, the folds of a cross-validation, a fallback, a refit."""

import math
import time
from dataclasses import replace

import keras
import numpy as np

from denser.data import TrainingData
from denser.data.folds import folds_of
from denser.network import Phenotype
from denser.network.phenotype import has_stem
from denser.training import backend
from denser.training.chance import is_clearly_worse
from denser.training.failures import Diverged, is_out_of_memory
from denser.training.features import on_features
from denser.training.loop import train
from denser.training.metrics import SHIPPED, find_metric
from denser.training.monitor import Monitor
from denser.training.recipes import without
from denser.training.request import Outcome, Request
from denser.training.tasks import Progress, Report

SHORT_SHARE = 0.3  # of the time, at most, for the short training before a long one
REFIT_SHARE = 0.55  # of the time. It has more examples than the training before it.


def follow_protocol(request: Request, data: TrainingData, report: Report) -> Outcome:
    """Do all that a `request` asks for on `data`, and `report` its progress."""
    request = replace(request, metrics=request.metrics or (find_metric(None, data.outputs),))
    if has_stem(request.phenotype):
        request, data = on_features(request, data, report)
    if request.folds > 1:
        return cross_validate(request, data, report)
    share = 1 - REFIT_SHARE * request.refit
    first = replace(request, seconds=request.seconds and request.seconds * share)
    attempt = train_short_and_long if request.short_epochs else train_once
    outcome = attempt(first, data, as_part(report, 0, share))
    request = replace(request, since=None, resume=None, checkpoints=None, keep_best=False)

    fallback = request.fallback
    if fallback and is_worse(request, outcome, fallback.fitness, len(data.validation)):
        other = replace(request, phenotype=fallback.phenotype, epochs=fallback.epochs, seconds=None)
        second = train_once(other, data, as_part(report, 0, share))
        seconds = outcome.seconds + second.seconds
        if second.fitness is not None and is_worse(request, outcome, second.fitness):
            request, outcome = other, replace(second, fell_back=True)
        outcome = replace(outcome, seconds=seconds)
    if request.refit and outcome.status == "ok":
        outcome = refit(request, outcome, data, as_part(report, share, 1))
    return replace(outcome, answers=None)


def train_once(request: Request, data: TrainingData, report: Report) -> Outcome:
    """Run the loop. Diverging and running out of memory are outcomes; other errors are raised."""
    started, since = time.monotonic(), request.since or time.time()
    monitor, outcome = Monitor(request, report), None
    try:
        outcome = train(request, data, monitor)
    except Diverged as error:
        if monitor.speedups.half != "float16":  # In float16, any number over 65,504 overflows.
            outcome = Outcome("diverged", str(error))
    except Exception as error:
        if is_out_of_memory(error):
            outcome = Outcome("out-of-memory", "The device ran out of memory.")
        elif not monitor.speedups.xla or monitor.pace:  # XLA can only fail at the first step.
            raise
    finally:
        monitor.variables = []  # so that their memory is freed too
        keras.backend.clear_session()
    if outcome is None:  # A speedup may have caused the failure, so train again without any.
        outcome = train_once(replace(request, mixed=False, long=False, since=since), data, report)
        return replace(outcome, seconds=time.monotonic() - started)
    how = ", ".join([keras.backend.backend(), *monitor.speedups.names])
    curve, seconds = tuple(monitor.state.curve), time.monotonic() - started
    device = f"{backend.current.device} ({how})"
    return replace(outcome, curve=curve, seconds=seconds, device=device, pace=monitor.pace)


def train_short_and_long(request: Request, data: TrainingData, report: Report) -> Outcome:
    """Train for a few epochs, then anew for the rest of the time, and keep the better model.

    Going back to an early epoch of the long training would be worse than the short training,
    because a model is at its best only after its learning rate has fallen.
    """
    long = replace(request, since=request.since or time.time())  # so both share the `seconds`
    seconds = request.seconds and request.seconds * SHORT_SHARE
    short = replace(request, epochs=request.short_epochs, seconds=seconds)
    short = replace(short, since=None, resume=None, checkpoints=None)
    first = train_once(short, data, as_part(report, 0, SHORT_SHARE))
    outcome = train_once(long, data, as_part(report, SHORT_SHARE, 1))
    seconds = first.seconds + outcome.seconds
    if first.fitness is not None and is_worse(request, outcome, first.fitness):
        reason = "It kept a short training, since using all the time was worse on validation."
        outcome = replace(first, reason=f"{reason} {first.reason}".strip())
    return replace(outcome, seconds=seconds)


def is_worse(request: Request, outcome: Outcome, score: float, examples: float = math.inf) -> bool:
    """Whether an `outcome` is worse than this `score`, beyond the chance of so many `examples`."""
    if outcome.fitness is None:
        return outcome.status == "diverged"
    metric = request.metrics[0]
    sign = 1 if metric.maximise else -1
    return is_clearly_worse(sign * outcome.fitness, sign * score, metric.is_share, examples)


def as_part(report: Report, start: float, end: float) -> Report:
    """For a training that covers the whole request from the fraction `start` to `end`."""

    def report_part(progress: Progress) -> None:
        done = start + (end - start) * progress.done
        left = progress.seconds_left * (1 - done) / max(end - done, 0.01 * (end - start))
        report(progress._replace(done=done, seconds_left=left))

    return report_part


def cross_validate(request: Request, data: TrainingData, report: Report) -> Outcome:
    """Score all held-out predictions together, and average the measurements of the folds.

    The curve is the last fold's. A network that can no longer win skips its remaining folds.
    """
    both = data.train + data.validation
    folds, outcomes = folds_of(both, request.folds), list[Outcome]()
    truth = both.y[np.concatenate([held_out for _, held_out in folds])]
    for number, (rest, held_out) in enumerate(folds):
        seconds = request.seconds and request.seconds / len(folds)
        part = replace(request, seed=request.seed + number, seconds=seconds, metrics=())
        fold = replace(data, train=both[rest], validation=both[held_out])
        report_fold = as_part(report, number / len(folds), (number + 1) / len(folds))
        outcomes.append(train_once(part, fold, report_fold))
        if outcomes[-1].status != "ok":
            break
        answers = np.concatenate([one.answers for one in outcomes if one.answers is not None])
        if cannot_win(request, truth, answers):
            break
    last = replace(outcomes[-1], seconds=sum(one.seconds for one in outcomes), answers=None)
    if last.status != "ok":
        return last
    if len(outcomes) < len(folds):
        done = f"It was scored on only {len(outcomes)} of the {len(folds)} folds"
        last = replace(last, reason=f"{done}, since it could no longer beat the best network.")
    scores = {metric.name: metric(truth[: len(answers)], answers) for metric in request.metrics}
    for name in (measurement.name for measurement in request.measurements):
        scores[name] = float(np.mean([one.scores[name] for one in outcomes]))
    if not math.isfinite(fitness := scores[request.metrics[0].name]):
        reason = f"Its {request.metrics[0].name} is {fitness}."
        return replace(last, status="diverged", reason=reason, scores={})
    curve = (*last.curve[:-1], last.curve[-1]._replace(validation=fitness))
    return replace(last, scores=scores, curve=curve)


def cannot_win(request: Request, truth: np.ndarray, answers: np.ndarray) -> bool:
    """Whether the `answers` so far would lose, even if all remaining ones were perfect."""
    metric, seen = request.metrics[0], len(answers)
    if request.to_beat is None or metric not in SHIPPED:  # a user's metric may not reward that
        return False
    outputs, rest = answers.shape[1], truth[seen:]
    perfect = rest[:, np.newaxis] if outputs == 1 else np.eye(outputs)[rest]
    at_best = metric(truth, np.concatenate([answers, perfect.astype(answers.dtype)]))
    # The score of the folds so far becomes the fitness, so it must lose too.
    sign = 1 if metric.maximise else -1
    scores = at_best, metric(truth[:seen], answers)
    return all(sign * score < sign * request.to_beat for score in scores)


def refit(request: Request, outcome: Outcome, data: TrainingData, report: Report) -> Outcome:
    """Repeat the training of `outcome` with the validation data added. Its scores stay."""
    epochs = outcome.kept_epoch or request.epochs or outcome.curve[-1].epoch
    seconds = request.seconds and request.seconds * REFIT_SHARE
    # The length is known by now. Early stopping would only hold examples out, and change it again.
    phenotype = Phenotype.parse(request.phenotype)
    phenotype = replace(phenotype, learning=without(phenotype.learning, "early_stop"))
    again = replace(request, phenotype=str(phenotype), epochs=epochs, seconds=seconds)
    again = replace(again, weights=request.refit_weights, follow=False, metrics=())
    both = replace(data, train=data.train + data.validation)
    final = train_once(again, both, lambda progress: report(progress._replace(curve=outcome.curve)))
    if final.status != "ok":
        return replace(final, reason=f"In the refit: {final.reason}", curve=outcome.curve)
    outcome = replace(outcome, refitted=final.model, refit_epochs=final.curve[-1].epoch)
    return replace(outcome, seconds=outcome.seconds + final.seconds)
