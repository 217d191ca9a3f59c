"""Playing a control task of Gymnasium.

In each step of an *episode*, the network receives an observation, its outputs choose an action, and
the task answers with a reward. The sum of an episode's rewards is called its *return*.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from denser.errors import DenserError

LONGEST_EPISODE = 1000  # steps, for a task that has no time limit of its own

Policy = Callable[[np.ndarray], np.ndarray]  # from an observation to a network's outputs


@dataclass(frozen=True)
class Episode:
    """What happened when a network played a task once.

    Attributes:
        observations: The network's inputs, with one row for each step.
        actions: The action that it chose in each step.
        rewards: The reward for each step.
    """

    observations: np.ndarray
    actions: list[Any]
    rewards: list[float]

    @property
    def total(self) -> float:
        """The return, which is the sum of the rewards."""
        return sum(self.rewards)

    def __repr__(self) -> str:
        return f"<Episode: {len(self.rewards)} steps, return {self.total:.4g}>"


def find_task(name: str) -> Any:
    """Return Gymnasium's specification of the task with this `name`."""
    import gymnasium

    # Gymnasium would import the module in a name such as "module:Task-v0". A name can come from
    # somebody else's run, so only registered tasks are accepted.
    if name not in gymnasium.registry:
        close = get_close_matches(name[:100], gymnasium.registry, n=1)
        raise DenserError(
            f"Gymnasium has no task {name!r:.100}."
            + (f" Did you mean {close[0]}?" if close else " Try CartPole-v1.")
            + " For a task from another package, import that package first."
        )
    return gymnasium.registry[name]


def make_environment(name: str, with_pictures: bool = False) -> Any:
    """Create the Gymnasium environment of a task. Its observations are always vectors."""
    import gymnasium

    steps = find_task(name).max_episode_steps or LONGEST_EPISODE
    try:
        env = gymnasium.make(name, steps, disable_env_checker=True)
    except (gymnasium.error.Error, ImportError) as error:
        raise DenserError(f"Gymnasium cannot start {name}: {error}") from None
    if with_pictures and "rgb_array" in env.metadata.get("render_modes", ()):
        env.close()
        env = gymnasium.make(name, steps, disable_env_checker=True, render_mode="rgb_array")
    space = env.observation_space
    if not space.is_np_flattenable or not isinstance(env.action_space, action_spaces()):
        raise DenserError(f"A network cannot play {name}: its inputs or actions are not numbers.")
    is_vector = isinstance(space, gymnasium.spaces.Box) and len(space.shape) == 1
    return env if is_vector else gymnasium.wrappers.FlattenObservation(env)


def action_spaces() -> tuple[type, ...]:
    """The kinds of action that `action_chooser` knows."""
    from gymnasium import spaces

    return spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box


def action_chooser(space: Any) -> Callable[[np.ndarray], Any]:
    """Return a function that turns a network's outputs into an action of this `space`."""
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):  # The action with the largest output is taken.
        return lambda outputs: int(space.start + outputs.argmax())
    if isinstance(space, spaces.MultiDiscrete):  # The same is done for each of several choices.
        ends = np.cumsum(space.nvec)[:-1]
        return lambda outputs: (
            space.start + np.reshape([one.argmax() for one in np.split(outputs, ends)], space.shape)
        )
    if isinstance(space, spaces.MultiBinary):
        return lambda outputs: (outputs > 0).astype(space.dtype).reshape(space.shape)
    if not space.is_bounded():
        return lambda outputs: outputs.reshape(space.shape).clip(space.low, space.high)
    # tanh squeezes each output into the range of its action.
    middle, half = (space.high + space.low) / 2, (space.high - space.low) / 2
    return lambda outputs: middle + half * np.tanh(outputs).reshape(space.shape)


def play(env: Any, policy: Policy, seed: int) -> Episode:
    """Play one episode. The `seed` decides the state in which the task starts."""
    choose = action_chooser(env.action_space)
    observations, actions, rewards = [], [], []
    observation, _ = env.reset(seed=seed)
    while True:
        observations.append(np.array(observation))  # a copy, since a task may reuse its array
        actions.append(choose(policy(observation)))
        observation, reward, has_ended, is_out_of_time, _ = env.step(actions[-1])
        rewards.append(float(reward))
        if has_ended or is_out_of_time:
            return Episode(np.array(observations), actions, rewards)


@contextmanager
def without_a_screen() -> Iterator[None]:
    """Keep pygame off the screen: a server has none, and macOS gives it only to the main thread."""
    usual, os.environ["SDL_VIDEODRIVER"] = os.environ.get("SDL_VIDEODRIVER"), "dummy"
    try:
        yield
    finally:
        os.environ.pop("SDL_VIDEODRIVER", None)
        os.environ.update({"SDL_VIDEODRIVER": usual} if usual else {})


def film(
    name: str, episode: Episode, seed: int, most: int, shrink: Callable[[np.ndarray], Any]
) -> tuple[dict[int, Any], float]:
    """Repeat the actions of an `episode`, and let the task draw at `most` so many of its steps.

    Returns:
        The pictures by the number of their step, each passed through `shrink`, and the steps that
        the task makes in one second. There are no pictures if the task cannot draw itself.
    """
    steps = len(episode.actions)
    shown = set(np.linspace(steps, 1, min(most, steps)).round())
    pictures = {}
    with without_a_screen(), make_environment(name, with_pictures=True) as env:
        env.reset(seed=seed)
        for step, action in enumerate(episode.actions if env.render_mode else (), start=1):
            env.step(action)
            if step in shown:
                pictures[step] = shrink(env.render())
        return pictures, env.metadata.get("render_fps") or 30
