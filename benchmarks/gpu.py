"""On a GPU, in about a quarter of an hour: the speed against Keras's `fit`, and CIFAR-10.

    python -m benchmarks.gpu [DEVICE [DATA]]

KERAS_BACKEND chooses the backend, for both contenders. DATA is `cifar10`, or a folder of images.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import throughput
from benchmarks.ledger import once
from denser import Data, Network, Run, close_workers
from denser.data import TrainingData
from denser.training import Request
from denser.workers import Compute, local_workers

LEARNING = "learning:adam lr:0.002 batch_size:128"  # `fit` gets no augmentation, so neither do we


def long_network() -> str:
    """The layers of the hand-made network."""
    lines = Path(__file__).with_name("hand.network").read_text("utf-8").splitlines()
    return "\n".join([*(line for line in lines if line.startswith("layer:")), LEARNING])


def ours(epochs: int, data: TrainingData, report: Any) -> float:
    return Request(long_network(), 0, epochs)(data, report).fitness or 0


def keras_fit(epochs: int, data: TrainingData, report: Any) -> float:
    """`fit` with XLA, where the backend has it."""
    import keras

    from denser.training.model import build_model

    model = build_model(Network(long_network(), data.shape, data.outputs), data.train, seed=0)
    optimiser, xla = keras.optimizers.Adam(0.002), keras.backend.backend() != "torch"
    model.compile(
        optimiser, "sparse_categorical_crossentropy", metrics=["accuracy"], jit_compile=xla
    )
    model.fit(data.train.x, data.train.y, 128, epochs, verbose=0)
    return model.evaluate(data.validation.x, data.validation.y, 512, verbose=0)[1]


def race_generations(device: str, data: Data, networks: int, examples: int) -> None:
    task = throughput.sample(data, networks), 1, data.for_training(examples)
    rates = []
    for name, train, count in ("denser", throughput.ours, None), ("keras", throughput.keras_fit, 1):
        close_workers()
        pool = local_workers(device, count=Compute(count, device).at_once())
        found = once(device, name, partial(throughput.race, train, pool, *task))
        rates.append(found["networks a minute"])
    print(f"A generation: {rates[0] / rates[1]:.2f}× the speed of fit. The goal is 3×.")


def race_long_trainings(device: str, data: Data, epochs: int) -> None:
    def timed(train: Callable[..., float]) -> dict[str, float]:
        close_workers()  # so that each contender compiles in a new process
        worker = Compute(device=device).start_alone()
        worker.submit(lambda data, report: None, data.for_training()).result()
        started = time.monotonic()
        accuracy = worker.submit(partial(train, epochs), data.for_training()).result()
        return {"seconds": round(time.monotonic() - started, 1), "accuracy": round(accuracy, 4)}

    first, second = (
        once(device, f"long, {f.__name__}", partial(timed, f)) for f in (ours, keras_fit)
    )
    ratio = second["seconds"] / first["seconds"]
    print(f"A long training: {ratio:.2f}× the speed of fit with XLA. The goal is 1×.")


def evolve(device: str, data: Data, minutes: float) -> float | None:
    """The default search for so many `minutes`, and a retraining for three fifths of that time."""
    with tempfile.TemporaryDirectory() as folder:
        run = Run(folder, data=data, device=device, minutes=minutes)
        run.evolve(minutes=minutes)
        return run.retrain(minutes=0.6 * minutes).test().accuracy


def main(
    device: str = "gpu",
    source: str = "cifar10",
    networks: int = 24,
    examples: int = 10_000,
    epochs: int = 30,
    minutes: float = 5,
) -> None:
    print(local_workers(device).look_for_gpus().machine)
    data = Data.load(source)
    race_generations(device, data, networks, examples)
    race_long_trainings(device, data, epochs)
    accuracy = once(device, "evolved", partial(evolve, device, data, minutes))
    print(f"Test accuracy {accuracy:.2%}. On CIFAR-10, DENSER's authors published 94.13%.")


if __name__ == "__main__":
    main(*sys.argv[1:3])
