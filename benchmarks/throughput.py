"""Networks per minute: the same 40 networks, here, with Keras's `fit`, and in PyTorch.

    python -m benchmarks.throughput

Each contender has warm processes, all cores and the same memory settings. A network's time runs
from its text to its validation accuracy. All warm the learning rate up alike.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.ledger import once
from denser import Data, Grammar, Network, Space, close_workers, survey
from denser.data import TrainingData
from denser.training import Machine, Request
from denser.workers import Pool, cores, local_workers
from denser.workers.local import ENVIRONMENT

NETWORKS = 40
OUTER = "<network> ::= <features>{1,8} <classification>{1,2} <softmax> <learning>\n"
SETS = {"fashion-mini": (6_000, 2), "fashion-mnist": (10_000, 1)}  # examples and epochs


def ours(phenotype: str, epochs: int, data: TrainingData, report: Any) -> float:
    return Request(phenotype, 0, epochs)(data, report).fitness or 0.1


def keras_fit(phenotype: str, epochs: int, data: TrainingData, report: Any) -> float:
    import keras

    from denser.training.model import build_model, of_type

    network = Network(phenotype, data.shape, data.outputs)
    learning = network.phenotype.learning.properties
    keras.utils.set_random_seed(0)
    model = build_model(network, data.train)
    for norm in of_type(model, keras.layers.BatchNormalization):
        norm.momentum = 0.9
    peak, steps = learning["lr"], learning["warm_up"]
    rate = keras.optimizers.schedules.PolynomialDecay(peak / (steps + 1), steps, peak)  # it rises
    optimiser = keras.optimizers.Adam(rate)
    model.compile(optimiser, "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(data.train.x, data.train.y, learning["batch_size"], epochs, verbose=0)
    _, accuracy = model.evaluate(data.validation.x, data.validation.y, 256, verbose=0)
    keras.backend.clear_session()
    return accuracy


def pytorch(phenotype: str, epochs: int, data: TrainingData, report: Any) -> float:
    from benchmarks.plain_torch import train

    return train(Network(phenotype, data.shape, data.outputs), epochs, data)


def default_tensorflow(slot: int) -> Machine:
    """With its own choice of threads, and its graph optimiser."""
    import keras  # noqa: F401

    return Machine("cpu", ())


CONTENDERS: dict[str, tuple[Callable[..., float], Callable[[], Pool]]] = {
    "denser": (ours, lambda: local_workers("cpu", count=cores())),
    "keras": (
        keras_fit,
        lambda: Pool(default_tensorflow, ENVIRONMENT | {"TF_ENABLE_ONEDNN_OPTS": "1"}).grow(1),
    ),
    "pytorch": (
        pytorch,
        lambda: Pool(lambda slot: Machine("cpu", ()), ENVIRONMENT | {"OMP_NUM_THREADS": "1"}).grow(
            cores()
        ),
    ),
}


def sample(data: Data, count: int = NETWORKS) -> list[str]:
    """Networks that fit both sets, the longest first."""
    text = Path("tests/inputs/benchmark.grammar").read_text("utf-8")
    valid = survey(Space(Grammar.parse(OUTER + text), (14, 14, 1), 10), 2 * count).valid[:count]
    networks = [Network(one.network.phenotype, data.shape) for one in valid]
    return [str(one.phenotype) for one in sorted(networks, key=lambda one: -one.flops)]


def race(
    train: Callable[..., float], pool: Pool, networks: list[str], epochs: int, data: TrainingData
) -> dict[str, float]:
    def go(phenotypes: list[str]) -> list[float]:
        jobs = [pool.submit(partial(train, text, epochs), data) for text in phenotypes]
        return [job.result() for job in jobs]

    go([networks[-1], networks[-8]] * pool.size * 2)  # to warm up
    started = time.monotonic()
    accuracy = fmean(go(networks))
    rate = 60 * len(networks) / (time.monotonic() - started)
    pool.close()
    close_workers()
    return {"networks a minute": round(rate, 2), "mean accuracy": round(accuracy, 4)}


def main() -> None:
    for name, (examples, epochs) in SETS.items():
        data, rates = Data.load(name), {}
        task = sample(data), epochs, data.for_training(examples)
        for contender, (train, pool) in CONTENDERS.items():
            found = once("throughput", f"{name}, {contender}", lambda: race(train, pool(), *task))  # noqa: B023
            rates[contender] = found["networks a minute"]
        print(
            name, *(f"{rates['denser'] / rates[other]:.2f}× {other}" for other in list(rates)[1:])
        )


if __name__ == "__main__":
    main()
