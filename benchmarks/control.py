"""Evolved controllers: their test return after a fixed time, and the episodes that they need.

    python -m benchmarks.control
    python -m benchmarks.control --tasks CartPole-v1 --methods denser random

The two rivals from NEAT need `pip install neat-python`. The whole table takes about an hour.
"""

import argparse
import math
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.ledger import once
from denser import Run
from denser.evaluation.control import SEARCH_EPISODES, TEST_EPISODES, is_hopeless, shapes_of
from denser.evaluation.episodes import Policy, make_environment, play

SEEDS = range(701, 711)  # none of them was used for tuning


class Target(NamedTuple):
    """The mean test return that solves a task, and the limits on the search."""

    total: float
    seconds: float
    most_episodes: int


TARGETS = {
    "CartPole-v1": Target(475, 10, 10_000),
    "Acrobot-v1": Target(-100, 30, 2_000),
    "Pendulum-v1": Target(-300, 120, 10_000),
}

# For each network in turn: its fitness, the episodes that it has played, and a way to run it.
Trials = Iterator[tuple[float, int, Callable[[], Policy]]]


def episodes_needed(task: str, trials: Trials, with_ties: bool = False) -> int | None:
    """The episodes that a search has played when its best network first passes the test.

    The search learns nothing from these tests, so their episodes are not counted.
    """
    target, env, best, played = TARGETS[task], make_environment(task), -math.inf, 0
    for fitness, episodes, make_policy in trials:
        if (played := played + episodes) > target.most_episodes:
            break
        is_near = fitness >= target.total - abs(target.total) / 2  # or a test would waste time
        if is_near and (fitness > best or (with_ties and fitness == best)):
            policy = make_policy()
            if fmean(play(env, policy, seed).total for seed in TEST_EPISODES) >= target.total:
                return played
        best = max(best, fitness)
    return None


def trials_of(run: Run) -> Trials:
    """The networks of a `run`, which evolves further when they are used up."""
    seen = 0
    while True:
        run.step()
        for one in run.individuals[seen:]:
            if one.fitness is not None and not one.is_repeat:
                yield one.fitness, int(one.scores["episodes"]), lambda one=one: one.network.weights
        seen = len(run.individuals)


def with_denser(task: str, seed: int) -> dict[str, Any]:
    """The default search, which is first stopped at the target's time."""
    with tempfile.TemporaryDirectory() as folder:
        run = Run(folder, evaluator=f"gym:{task}", seed=seed)
        run.evolve(minutes=TARGETS[task].seconds / 60, progress=False)
        in_time = {"test": run.test().score, "networks": run.evaluations}
        return in_time | {"episodes": episodes_needed(task, trials_of(run))}


def with_random_search(task: str, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        run = Run(folder, evaluator=f"gym:{task}", seed=seed, strategy="random")
        return {"episodes": episodes_needed(task, trials_of(run))}


def neat_trials(task: str, seed: int, stops_early: bool) -> Trials:
    """NEAT plays the first five of denser's episodes. Or it plays all, and `stops_early` too."""
    import neat

    shapes, env = shapes_of(task, ""), make_environment(task)
    text = Path(__file__).with_name("neat.ini").read_text("utf-8")
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "neat.ini"
        file.write_text(text.format(inputs=shapes.shape[0], outputs=shapes.outputs), "utf-8")
        config = neat.Config(*parts, neat.DefaultStagnation, str(file))

    def policy_of(genome: Any) -> Policy:
        network = neat.nn.FeedForwardNetwork.create(genome, config)
        # NEAT's outputs have passed through tanh already. denser applies one to a real-valued
        # action, so arctanh cancels that, and the whole range of actions can be reached.
        return lambda x: np.arctanh(np.multiply(network.activate(x.tolist()), 0.999999))

    random.seed(seed)
    population, best = neat.Population(config), -math.inf
    while True:
        for genome in population.population.values():
            if genome.fitness is not None:  # An elite keeps its result, as in denser.
                continue
            policy, returns = policy_of(genome), []
            for episode in SEARCH_EPISODES if stops_early else SEARCH_EPISODES[:5]:
                returns.append(play(env, policy, episode).total)
                if stops_early and is_hopeless(returns, best):
                    break
            genome.fitness = fmean(returns)
            best = max(best, genome.fitness)
            yield genome.fitness, len(returns), partial(policy_of, genome)
        population.run(lambda genomes, config: None, 1)


def with_neat(task: str, seed: int, stops_early: bool) -> dict[str, Any]:
    # Five episodes can be perfect by luck, so a network that only equals the best is tested too.
    trials = neat_trials(task, seed, stops_early)
    return {"episodes": episodes_needed(task, trials, with_ties=not stops_early)}


METHODS: dict[str, Callable[[str, int], dict[str, Any]]] = {
    "denser": with_denser,
    "random": with_random_search,
    "neat-plain": partial(with_neat, stops_early=False),
    "neat": partial(with_neat, stops_early=True),
}


def summary(task: str, results: list[dict[str, Any]]) -> str:
    """One row of the table, in words."""
    target, needed = TARGETS[task], [one["episodes"] or math.inf for one in results]
    solved = sum(map(math.isfinite, needed))
    text = f"median {median(needed):,.0f} episodes, {solved} of {len(needed)} seeds solved"
    if tests := [one["test"] for one in results if "test" in one]:
        passed = sum(test >= target.total for test in tests)
        text += f"; after {target.seconds} s, {passed} pass, median test return {median(tests):.0f}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    for task in arguments.tasks:
        for method in arguments.methods:
            measure = partial(METHODS[method], task)
            name = f"control-{task}-{method}"
            results = [once(name, f"seed {seed}", partial(measure, seed)) for seed in SEEDS]
            print(f"{task}, {method}: {summary(task, results)}", flush=True)


if __name__ == "__main__":
    main()
