"""How well does a search's short training rank networks? Spearman's correlation with a long one.

    python -m benchmarks.proxies fashion-mnist CIFAR_FOLDER

It is a scale model of a five-minute search and its retraining: the default grammar at half its
widths, on 12,000 training images. All scores are on validation data.
"""

import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.ledger import once
from benchmarks.sets import source_of
from denser import Data, Grammar, Network, Space, survey
from denser.data import TrainingData
from denser.network import Limits
from denser.search import budget, timing
from denser.training import METRICS, Metric, Request, with_recipe
from denser.training.tasks import Report
from denser.workers import cores, local_workers, submitted

NETWORKS = 14
MOST_FLOPS = 9_000_000  # a quarter of what five minutes on two cores allow
LONG_SECONDS = 30  # on a laptop core, by the model of time


def likelihood(truth: np.ndarray, answers: np.ndarray) -> float:
    """Minus the loss, so that higher is better."""
    return np.log(answers[np.arange(len(truth)), truth] + 1e-7).mean()


def trainings(network: Network, data: TrainingData, report: Report) -> dict[str, float]:
    """One network's accuracy after the long training, and its fitness by each kind of short one."""
    text, size = str(network.phenotype), len(data.train)
    metrics = METRICS["accuracy"], Metric("loss", likelihood, probabilities=True)
    whole = Request(text, 0, 1, metrics=metrics)(data, report)
    half = Request(text, 1, 0.5, keep=True)(data, report)
    went_on = Request(text, 2, 0.5, weights=half.model)(data, report)
    epochs = LONG_SECONDS / timing.Speed.of(network).per_example / size
    retrained = with_recipe(network.phenotype, "modern", data.shape, False, epochs, size)
    return {
        "long": Request(str(retrained), 3, epochs)(data, report).fitness,
        "accuracy": whole.fitness,
        "loss": whole.scores["log-loss"],
        "half as long": half.fitness,
        "half, and half again from those weights": went_on.fitness,
        "FLOPs": network.flops,
    }


def measure(data: Data) -> list[dict[str, float]]:
    text = Grammar.load("image").text
    halved = re.sub(r"(?<=num-filters:)\d+", lambda filters: str(int(filters[0]) // 2), text)
    space = Space(Grammar.parse(halved), data.shape, data.outputs, Limits(max_flops=MOST_FLOPS))
    networks = [sample.network for sample in survey(space).valid[:NETWORKS]]
    tasks = [partial(trainings, Network(str(one.phenotype), data.shape)) for one in networks]
    examples = data.for_training(budget.EXAMPLES)
    with submitted(local_workers(count=cores()), tasks, examples) as jobs:
        return [job.result() for job in jobs]


def main(*names: str) -> None:
    for name in names:
        data = Data.load(source_of(name))
        found = once("proxies", Path(name).name, partial(measure, data), quiet=True)
        columns = {key: [row[key] for row in found] for key in found[0]}
        long = columns.pop("long")
        print(f"{name}: {min(long):.1%} to {max(long):.1%}, mean {np.mean(long):.1%}")
        for key, values in columns.items():
            correlation, first = stats.spearmanr(values, long).statistic, long[np.argmax(values)]
            print(
                f"  {key}: rank correlation {correlation:.2f}; its best network reaches {first:.1%}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
