"""Evolving in the foreground, with an estimate, a progress bar and a closing message."""

import math
import sys
import time

from denser.evaluation.requests import estimate_of_search
from denser.progress import progress_bar
from denser.runs.evolution import Evolution
from denser.runs.loop import Goal
from denser.training import Demand
from denser.wording import counted, duration
from denser.workers import mention_unused_gpu


def seems_long(evolution: Evolution, generations: int) -> bool:
    """Guess quickly whether so many more `generations` would take over five minutes."""
    description = evolution.history.description
    return description.evaluator.trains and estimate_of_search(description, generations).is_long


def seconds_for(evolution: Evolution, generations: int) -> float:
    """Estimate the time for so many more `generations` on the run's own workers."""
    history, settings, inputs = evolution.history, evolution.settings, evolution.inputs
    if not inputs.info.trains:
        spent = sum(result.seconds for one in history.individuals for result in one.evaluations)
        return generations * spent / max(evolution.plan.finished_generations, 1)
    estimate = estimate_of_search(history.description, generations)
    demands = (Demand.of(request, history.description.data) for request in estimate.requests)
    largest = max((demand.flops for demand in demands), default=0)
    at_once = inputs.compute.at_once(settings.population, settings.threads, largest)
    workers = inputs.compute.start(settings.population, settings.threads)
    return estimate.measured(workers, inputs.data(), at_once)


def announce(evolution: Evolution, goal: Goal) -> None:
    """Before a long search, say how long it should take."""
    by_generations = goal.generations - evolution.plan.finished_generations
    networks_left = goal.evaluations - evolution.history.evaluated
    more = math.ceil(max(min(by_generations, networks_left / evolution.settings.population), 0))
    if seems_long(evolution, more):
        print(
            f"{counted(more, 'generation')} should take about"
            f" {duration(seconds_for(evolution, more))} here, and longer if the networks grow.",
            file=sys.stderr,
        )


def evolve_and_watch(evolution: Evolution, goal: Goal, seconds: float, progress: bool) -> None:
    """Evolve until the `goal` is reached or the `seconds` are over, and say if it ended early."""
    history, started = evolution.history, time.monotonic()
    if progress and math.isinf(seconds):
        announce(evolution, goal)
    with progress_bar(progress) as show:

        def tick() -> None:
            if progress and evolution.inputs.info.trains:
                mention_unused_gpu()
            latest = max(len(history.generations) - 1, 0)
            size = len(history.generations[latest]) if history.generations else 0
            done = size - len(history.pending)
            fractions = (
                (latest + done / max(size, 1)) / goal.generations,
                history.evaluated / goal.evaluations,
                (time.monotonic() - started) / seconds,
            )
            count = f"{done} of {size} networks"
            if math.isfinite(goal.evaluations):
                count = f"{history.evaluated} of {goal.evaluations} networks in all"
            best = f", best fitness {history.best.shown}" if history.best else ""
            show(max(fractions), f"generation {latest}: {count}{best}")

        evolution.evolve(goal, started + seconds, tick if progress else lambda: None)
        tick()
    if evolution.activity.ending:
        print(evolution.activity.ending, file=sys.stderr)
    elif not evolution.plan.finished_generations and time.monotonic() >= started + seconds:
        print(
            "The time ran out during generation 0. Repeat the call to resume the search.",
            file=sys.stderr,
        )
