"""KerasTuner's Hyperband, or AutoKeras, on Fashion-MNIST for some minutes: prints JSON.

    python -m benchmarks.peers hyperband|autokeras MINUTES

Their clock starts once the libraries and the data are loaded, and their test is free.
"""

import json
import math
import os
import sys
import tempfile
import time
from contextlib import redirect_stdout, suppress
from typing import Any

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # as for our workers

import keras
from keras import layers

from denser import Data
from denser.training.recipes import learning_rate


class TimeIsUp(BaseException):
    pass


class Deadline(keras.callbacks.Callback):
    """Ends the search, and remembers its best epoch: in the class, as tuners copy callbacks."""

    at, best, trials = math.inf, (0.0, None, None), 0

    def on_train_begin(self, logs: Any = None) -> None:
        Deadline.trials += 1

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if time.monotonic() > Deadline.at:
            raise TimeIsUp

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs.get("val_accuracy", 0) > Deadline.best[0]:
            Deadline.best = logs["val_accuracy"], self.model, self.model.get_weights()


def small_cnn(hp: Any) -> keras.Model:
    """The space of our default grammar, as near as hyperparameters go."""
    image = keras.Input((28, 28, 1))
    x = layers.Normalization(mean=73.0, variance=8100.0)(image)
    for n in range(hp.Int("convolutions", 1, 5)):
        filters = hp.Choice(f"filters {n}", [8, 16, 24, 32, 48])
        x = layers.Conv2D(filters, hp.Choice(f"shape {n}", [3, 2, 4, 5]), padding="same")(x)
        if hp.Boolean(f"normalise {n}", default=True):
            x = layers.BatchNormalization(momentum=0.9)(x)
        x = layers.ReLU()(x)
        if (pool := hp.Choice(f"pool {n}", ["Max", "Average", "none"])) != "none":
            x = getattr(layers, f"{pool}Pooling2D")(2, padding="same")(x)
    x = layers.Flatten()(x)
    for n in range(hp.Int("dense", 0, 2)):
        x = layers.Dense(hp.Int(f"units {n}", 16, 128), activation="relu")(x)
    x = layers.Dropout(hp.Float("dropout", 0, 0.5))(x)
    model = keras.Model(image, layers.Dense(10, activation="softmax")(x))
    optimiser = keras.optimizers.Adam(hp.Float("lr", 0.001, 0.02, sampling="log"))
    model.compile(optimiser, "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def hyperband(data: Data, seconds: float, folder: str) -> keras.Model:
    """As we do: half of the time on a part of the data, then the best on all, with a cosine."""
    import keras_tuner

    part, held_out = data.for_training(6_000).train, (data.validation.x, data.validation.y)
    tuner = keras_tuner.Hyperband(small_cnn, "val_accuracy", 9, seed=0, directory=folder)
    Deadline.at = time.monotonic() + seconds / 2
    with suppress(TimeIsUp):
        options = {"batch_size": 64, "validation_batch_size": 256, "verbose": 0}
        tuner.search(part.x, part.y, validation_data=held_out, callbacks=[Deadline()], **options)
    best = tuner.get_best_hyperparameters()[0]
    model, schedule = small_cnn(best), {"lr": best["lr"], "decay": 0, "schedule": "cosine"}
    Deadline.at += seconds / 2

    def set_rate(batch: int, logs: Any) -> None:
        if not batch % 10:
            done = 1 - (Deadline.at - time.monotonic()) / (seconds / 2)
            model.optimizer.learning_rate = learning_rate(schedule, 0, min(max(done, 1e-3), 1))

    callbacks = [Deadline(), keras.callbacks.LambdaCallback(on_train_batch_begin=set_rate)]
    with suppress(TimeIsUp):
        model.fit(data.train.x, data.train.y, 64, 10_000, verbose=0, callbacks=callbacks)
    return model


def autokeras(data: Data, seconds: float, folder: str) -> keras.Model:
    """With its defaults. The best epoch that it has had when the time is up is tested."""
    from autokeras import ImageClassifier

    search, held_out = (
        ImageClassifier(directory=folder, seed=0),
        (data.validation.x, data.validation.y),
    )
    Deadline.at = time.monotonic() + seconds
    with suppress(TimeIsUp):
        search.fit(
            data.train.x, data.train.y, validation_data=held_out, callbacks=[Deadline()], verbose=0
        )
    _, model, weights = Deadline.best
    model.set_weights(weights)
    return model


def main(peer: str, minutes: float) -> None:
    data = Data.load("fashion-mnist")
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        model = {"hyperband": hyperband, "autokeras": autokeras}[peer](data, 60 * minutes, folder)
    found = {
        f"{name}_accuracy": float((model.predict(s.x, 256, verbose=0).argmax(1) == s.y).mean())
        for name, s in (("validation", data.validation), ("test", data.test))
    }
    print(json.dumps(found | {"trainings": Deadline.trials}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
