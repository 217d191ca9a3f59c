"""How long work will take on these workers, from a few real training steps."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from denser.data import Data
from denser.evaluation.trainings import result_of
from denser.retraining.retraining import RetrainingRecord
from denser.search import budget, survey
from denser.store.description import Description
from denser.training import Train
from denser.workers import Compute, Workers, cores, submitted

LONG = 300  # seconds: work that a guess puts above this is announced with an estimate
PROBE_SECONDS = 2
SET_UP_SECONDS = 0.7  # building and tracing a network
FORWARD = 1 / budget.STEP_COST  # the cost of validating an example, in training examples


def seems_long(flops: float, examples: float) -> bool:
    return budget.STEP_COST * flops * examples / (budget.CORE_PACE * cores()) > LONG


def search_seems_long(description: Description, generations: int) -> bool:
    settings = description.settings
    flops = settings.budget_flops or budget.flops_quantile(description.space, 0.5)
    first_rounds = generations * settings.population * min(settings.racing, 2)
    examples = (budget.epochs(settings, flops) or 1e9) * (settings.examples or 0)
    timed = first_rounds * (budget.seconds(settings) or math.inf)
    return seems_long(flops, first_rounds * examples) and timed > LONG * cores()


def paces(workers: Workers, phenotypes: Sequence[str], data: Data) -> list[float]:
    """For each network, the seconds that one training example takes."""
    sample = data.for_training(4096)
    sample = replace(sample, key=f"{sample.key}/probe", validation=sample.validation[:8])
    probes = (Train(text, 0, 20, PROBE_SECONDS) for text in phenotypes)
    with submitted(workers, probes, sample) as jobs:
        return [result_of(job).pace for job in jobs]


def retraining_seconds(
    workers: Workers, at_once: int, records: Sequence[RetrainingRecord], data: Data
) -> float:
    texts = list({record.phenotype: None for record in records})
    pace = dict(zip(texts, paces(workers, texts, data), strict=True))
    epoch = len(data.train) + FORWARD * len(data.validation)
    each = [pace[one.phenotype] * epoch * (one.epochs or 0) + SET_UP_SECONDS for one in records]
    return max(*each, sum(each) / at_once)


def search_seconds(
    description: Description, data: Data, compute: Compute, generations: int
) -> float:
    """For this many more generations, if their networks are like a first generation's."""
    settings = description.settings
    valid = survey(description.space, 60, settings.lengths).valid
    networks = sorted((sample.network for sample in valid), key=lambda network: network.flops)
    networks = [networks[len(networks) * n // 8] for n in (1, 3, 5, 7)] if networks else []
    largest = max((network.flops for network in networks), default=0)
    count = compute.at_once(settings.population, settings.threads, largest)
    workers = compute.start(settings.population, settings.threads)
    each = []
    for network, pace in zip(
        networks, paces(workers, [str(one.phenotype) for one in networks], data), strict=True
    ):
        epochs = budget.epochs(settings, network.flops) or 1e9
        examples = epochs * (settings.examples or 0) + FORWARD * len(data.validation)
        each.append(min(pace * examples, budget.seconds(settings) or 1e12) + SET_UP_SECONDS)
    rounds = min(settings.racing, 2)  # a final costs as much as the first round
    return fmean(each or [0]) * rounds * generations * settings.population / count
