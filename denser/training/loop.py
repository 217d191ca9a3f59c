"""The training loop, for a search and for a retraining alike."""

import itertools
import math
from functools import partial

import numpy as np

from denser.data import Split, TrainingData
from denser.layers.kind import Batch
from denser.network import Network
from denser.training.batches import augmented, forward_batch_size, in_pieces, shuffled, targets_for
from denser.training.chance import FEWEST_TO_TELL, effective_examples, is_clearly_worse
from denser.training.failures import Diverged
from denser.training.inheriting import inherit
from denser.training.measurements import measure
from denser.training.metrics import find_metric, losses
from denser.training.model import build_model, calibrate, load_weights, predict, save_model
from denser.training.monitor import Monitor
from denser.training.own_layers import check_own_layers
from denser.training.precision import training_steps
from denser.training.recipes import learning_rate
from denser.training.request import Outcome, Request
from denser.training.speedups import choose_speedups

HELD_OUT = 0.1  # of the training examples, for early stopping


def train(request: Request, data: TrainingData, monitor: Monitor) -> Outcome:
    """Train the network of a `request` until its budget is spent, and validate it."""
    network, seed = Network(request.phenotype, data.shape, data.outputs), request.seed
    learning = network.phenotype.learning.properties
    metrics = request.metrics or (find_metric(None, data.outputs),)
    epochs = min(request.epochs or math.inf, learning["epochs"] or math.inf)

    # The examples. Early stopping gets its own, since the validation data would bias the fitness.
    examples, held_out, validation = data.train, None, data.validation
    if (learning["early_stop"] or math.inf) < epochs and len(examples) >= 20:
        examples, held_out = examples.divide(round(HELD_OUT * len(examples)), seed)
    batch_size = min(learning["batch_size"], len(examples))
    steps_per_epoch = len(examples) // batch_size  # the few that are left over differ each epoch
    augmentations = network.phenotype.augmentations_for(data.shape)

    # The model, and its starting weights
    check_own_layers(network)
    model = build_model(network, examples, seed)
    if request.weights:
        load_weights(model, request.weights)
    inherited = inherit(model, network, request.donors)
    speedups = choose_speedups(request, network, epochs * steps_per_epoch)
    steps = training_steps(model, network, batch_size, speedups)
    state = monitor.start(model, steps, epochs, steps_per_epoch, batch_size, len(validation))

    def predict_for(split: Split) -> np.ndarray:
        size = forward_batch_size(network)
        sample = np.random.default_rng(seed).permutation(len(examples))[:1024]
        calibrate(model, examples.x[sample], size)
        outputs = predict(model, split.x, size, monitor.send_progress)
        if not np.isfinite(outputs).all():
            raise Diverged(f"The outputs became NaN by step {state.steps}.")
        return outputs

    def cut(epoch: int, order: np.ndarray, done: dict[int, float], numbers: range) -> Batch:
        """The inputs and the targets of an epoch's batches with these `numbers`."""
        x = examples.x[order[numbers]].astype(np.float32, copy=False)
        y = targets_for(model, examples.y[order[numbers]], learning["label_smoothing"])
        for at, number in enumerate(numbers):
            if augmentations and done[number] <= learning["augment_until"]:
                rng = np.random.default_rng([seed, epoch, number + 1])
                x[at], y[at] = augmented(x[at], y[at], augmentations, rng)
        return x, y

    for epoch in itertools.count(state.steps // steps_per_epoch):
        # Train for one epoch. To save time, several steps go to the backend in one call.
        balance = request.balance and not network.predicts_number
        order = shuffled(examples.y, np.random.default_rng([seed, epoch]), balance)
        order = order[: steps_per_epoch * batch_size].reshape(steps_per_epoch, batch_size)
        for numbers in monitor.batches_of_epoch():
            # The fraction of the budget that is spent at each of these steps
            done = {number: monitor.clock.done(ahead + 0.5) for ahead, number in enumerate(numbers)}
            pieces = in_pieces(partial(cut, epoch, order, done), numbers, speedups.overlap)
            for piece, (x, y) in pieces:
                rates = [
                    learning_rate(learning, epoch * steps_per_epoch + n, done[n]) for n in piece
                ]
                monitor.record_steps(steps.take(x, y, rates))
        finished = monitor.clock.done() >= 1

        # Validate, and remember the best epoch so far.
        if finished or request.follow:
            predictions = predict_for(validation)
            fitness = monitor.record_validation(metrics[0], validation.y, predictions)
            loss = -fitness if metrics[0].maximise else fitness
            if request.keep_best and not held_out and loss <= state.best_loss:
                state.remember_best(epoch + 1, loss, model.get_weights())
        if held_out:
            loss = float(losses(held_out.y, predict_for(held_out)).mean())
            if loss < state.best_loss or not state.best_weights:
                state.remember_best(epoch + 1, loss, model.get_weights())

        # Stop at the end of the budget, or early if the best epoch was too long ago.
        epochs_since_best = epoch + 1 - state.best_epoch
        if finished or (held_out and epochs_since_best >= learning["early_stop"]):
            break

    # Go back to the best epoch after stopping early, or if the last epoch is clearly worse.
    reason, kept_epoch = "", None
    if not finished:
        model.set_weights(state.best_weights)
        predictions, kept_epoch = predict_for(validation), state.best_epoch
        reason = f"Stopped early after epoch {epoch + 1}, and kept epoch {kept_epoch}."
    elif request.keep_best and not held_out and len(validation) >= FEWEST_TO_TELL:
        worth = effective_examples(validation.y, metrics[0].balanced)
        if is_clearly_worse(-loss, -state.best_loss, metrics[0].is_share, worth):
            model.set_weights(state.best_weights)
            predictions, kept_epoch = predict_for(validation), state.best_epoch
            reason = f"It kept epoch {kept_epoch}, since the last was clearly worse on validation."
    if state.curve[-1].validation is None:
        monitor.record_validation(metrics[0], validation.y, predictions)

    scores = {metric.name: metric(validation.y, predictions) for metric in metrics}
    saved = save_model(model) if request.keep else None
    scores |= measure(model, validation, request.measurements)
    return Outcome(
        "ok",
        reason,
        scores,
        model=saved,
        answers=predictions,
        kept_epoch=kept_epoch,
        inherited=inherited,
    )
