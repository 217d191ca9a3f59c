"""The evaluator for control tasks: a network's fitness is its mean return in some episodes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from statistics import fmean, stdev
from typing import Any

import numpy as np

from denser.data import DataInfo
from denser.errors import DenserError
from denser.evaluation.defaults import grammar_of_neurons
from denser.evaluation.direct import DirectEvaluator, weights_of
from denser.evaluation.episodes import Episode, find_task, make_environment, play
from denser.evaluation.evaluator import without_data
from denser.fingerprints import fingerprint
from denser.grammar import Grammar
from denser.store.description import EvaluatorInfo
from denser.store.objective import Objective
from denser.training import Outcome, Request
from denser.wording import suggest

PREFIX = "gym:"
RETURN = "return"

# An episode is named by its seed. All networks play the same episodes, so that none is favoured by
# an easy start. The test plays other ones.
SEARCH_EPISODES = range(20)
TEST_EPISODES = range(1000, 1100)
FEWEST_EPISODES = 3
DESCRIBED_INPUTS = 8  # so many inputs have their mean among a network's scores


class ControlEvaluator(DirectEvaluator):
    """Lets each network play the Gymnasium task of this `name`, with the weights in its genes."""

    def __init__(self, name: str) -> None:
        self.info = EvaluatorInfo(kind="task", name=name, uses_weights=True, plays=True)
        spec = find_task(name)
        # This notices an edit of a user's own task, since its entry point is then her class.
        version = fingerprint((name, spec.entry_point, spec.kwargs, spec.max_episode_steps))
        self.data = shapes_of(name, version)
        described = min(self.data.shape[0], DESCRIBED_INPUTS)
        self.behaviours = [f"mean-input-{n + 1}" for n in range(described)]

    @cached_property
    def env(self) -> Any:
        """The Gymnasium environment, which is made when the first episode is played."""
        return make_environment(self.info.name)

    def default_grammar(self) -> Grammar:
        return grammar_of_neurons(self.data)

    def objective(self, name: str | None) -> Objective:
        if name not in (None, RETURN):
            raise DenserError(f"In a control task, the fitness is the {RETURN}, and not {name}.")
        return Objective(name=RETURN, is_share=False)

    def score_named(self, name: str) -> Objective:
        if name not in (known := [RETURN, "steps", *self.behaviours]):
            raise DenserError(f"{self.info.name} has no score {name}. {suggest(name, known)}")
        return Objective(name=name, is_share=False)

    def evaluate(
        self, requests: Sequence[Request], on_wait: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Request, Outcome]]:
        best = -math.inf  # of these requests, which may soon be better than their `to_beat`
        for request in requests:
            to_beat = None if request.to_beat is None else max(request.to_beat, best)
            [(_, outcome)] = super().evaluate([replace(request, to_beat=to_beat)], on_wait)
            best = max(best, outcome.scores.get(RETURN, best))
            if (played := outcome.scores.get("episodes", math.inf)) < len(SEARCH_EPISODES):
                reason = (
                    f"It played only {played:.0f} of the {len(SEARCH_EPISODES)} episodes, because"
                    " it was unlikely to beat the best network so far."
                )
                outcome = replace(outcome, reason=reason)
            yield request, outcome

    def scores(self, request: Request) -> dict[str, float]:
        policy, episodes = weights_of(request.phenotype, self.data), []
        for seed in SEARCH_EPISODES:
            episodes.append(play(self.env, policy, seed))
            if is_hopeless([episode.total for episode in episodes], request.to_beat):
                break
        return self.summary(episodes)

    def test(self, phenotype: str) -> dict[str, float]:
        policy = weights_of(phenotype, self.data)
        return self.summary([play(self.env, policy, seed) for seed in TEST_EPISODES])

    def episode(self, phenotype: str, number: int) -> Episode:
        """Let a network play one of the search's episodes."""
        if number not in SEARCH_EPISODES:
            raise DenserError(f"The episodes go from 0 to {SEARCH_EPISODES[-1]}, not {number}.")
        return play(self.env, weights_of(phenotype, self.data), int(number))

    def summary(self, episodes: Sequence[Episode]) -> dict[str, float]:
        """The scores of a network, which are means over its `episodes`."""
        inputs = np.mean([episode.observations.mean(axis=0) for episode in episodes], axis=0)
        return {
            RETURN: fmean(episode.total for episode in episodes),
            "episodes": len(episodes),
            "steps": fmean(len(episode.rewards) for episode in episodes),
            **dict(zip(self.behaviours, inputs.tolist(), strict=False)),
        }


@lru_cache(maxsize=64)  # The Lab asks at every redraw, and some tasks are slow to start.
def shapes_of(name: str, version: str) -> DataInfo:
    """The numbers of inputs and outputs of the task with this `name`, in this `version`."""
    from gymnasium.spaces import flatdim

    with make_environment(name) as env:
        inputs, outputs = int(flatdim(env.observation_space)), int(flatdim(env.action_space))
    return without_data(name, (inputs,), outputs, version)


def is_hopeless(returns: Sequence[float], to_beat: float | None) -> bool:
    """Whether the mean of these `returns` is at least one standard error below `to_beat`.

    Most children are clearly worse than the best network, so stopping them saves most episodes. A
    network that is stopped has no higher mean than the best, so the best has played all episodes.
    """
    if to_beat is None or len(returns) < FEWEST_EPISODES:
        return False
    if not all(map(math.isfinite, returns)):
        return True
    return fmean(returns) + stdev(returns) / math.sqrt(len(returns)) <= to_beat
