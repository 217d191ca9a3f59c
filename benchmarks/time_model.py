"""Does the model in `denser/search/timing.py` predict how long a training takes?

    python -m benchmarks.time_model [--networks 8] [--seed 1000]

Random networks of each shipped grammar train on noise, on one worker. Each gets as many examples as
the model allows in a second, but at most 12,000 and at least three batches.
"""

import argparse
import statistics
from collections.abc import Iterator
from functools import partial
from random import Random

import numpy as np

from benchmarks.ledger import once
from denser import Data, Grammar, Network, Space
from denser.evaluation.estimate import work_of
from denser.genotype.sampling import random_genotype
from denser.layers import Shape
from denser.network import Limits
from denser.search.budget import EXAMPLES
from denser.search.timing import Speed
from denser.training import Request
from denser.workers import local_workers

CLASSES = 10
LIMITS = Limits(max_parameters=20_000_000, max_flops=1_000_000_000)
PROBLEMS: list[tuple[str, Shape]] = [
    ("image", (32, 32, 3)),
    ("grid", (28, 28, 1)),
    ("small-cnn", (28, 28, 1)),
    ("residual", (28, 28, 1)),
    ("inverted-residual", (32, 32, 3)),
    ("cells", (28, 28, 1)),
    ("denser", (14, 14, 1)),
    ("nas-bench-201", (16, 16, 3)),
    ("nas-bench-macro", (16, 16, 3)),
    ("signal", (3072, 1)),
    ("signal", (24, 26)),
    ("small-signal", (150, 3)),
    ("transformer", (64, 4)),
    ("mnist1d", (40, 1)),
    ("table", (16,)),
    ("table", (784,)),
]


def random_networks(name: str, shape: Shape, count: int, seed: int) -> Iterator[Network]:
    """So many networks that can be trained, with any number of units that the grammar allows."""
    space, rng = Space(Grammar.load(name), shape, CLASSES), Random(seed)
    while count:
        network = space.network(random_genotype(space.grammar, rng, "full"))
        if not LIMITS.check(network):
            count -= 1
            yield network


def noise(shape: Shape) -> Data:
    rng, kind = np.random.default_rng(0), ["table", "signal", "image"][len(shape) - 1]
    x, y = rng.normal(size=(1280, *shape)), np.arange(1280) % CLASSES
    return Data.from_arrays(x.astype(np.float32), y, kind=kind)


def request_for(network: Network, data: Data) -> Request:
    phenotype, size = str(network.phenotype), len(data.train)
    fewest = 3 * min(network.phenotype.learning["batch_size"], size)
    return Request(
        phenotype, 0, max(min(1 / Speed.of(network).per_example, EXAMPLES), fewest) / size
    )


def real_over_predicted(name: str, shape: Shape, count: int, seed: int) -> list[float]:
    """For each of `count` networks of a grammar, its real time divided by its predicted time."""
    workers, data, ratios = local_workers("cpu", count=1), noise(shape), []
    for network in random_networks(name, shape, count, seed):
        request = request_for(network, data)
        outcome = workers.submit(request, data.for_training()).result()
        if outcome.status == "ok":
            ratios.append(outcome.seconds / work_of(request, data.info).seconds())
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=8, help="for each row of the table")
    parser.add_argument("--seed", type=int, default=1000, help="the model was fitted to seed 0")
    options = parser.parse_args()
    everything = []
    print("| Grammar | Input | Median of real time / predicted time | Lowest | Highest |")
    for name, shape in PROBLEMS:
        work = partial(real_over_predicted, name, shape, options.networks, options.seed)
        ratios = once(
            f"time-model-{options.networks}-{options.seed}", f"{name} {shape}", work, True
        )
        figures = statistics.median(ratios), min(ratios), max(ratios)
        print(f"| `{name}` | {shape} |", *(f"{one:.2f} |" for one in figures), flush=True)
        everything += ratios
    # An estimate measures the slowness of the machine too, and scales the model by it.
    for slowness in (1, statistics.median(everything)):
        ratios = [ratio / slowness for ratio in everything]
        within = statistics.fmean(0.5 <= ratio <= 2 for ratio in ratios)
        print(
            f"With a slowness of {slowness:.2f}, {within:.1%}"
            f" of {len(ratios)} networks are within a factor of two."
            f" The extremes are {min(ratios):.2f} and {max(ratios):.2f}."
        )


if __name__ == "__main__":
    main()
