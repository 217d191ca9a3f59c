"""An evolved controller as a program, which plays its task without denser."""

import inspect

from denser.evaluation.episodes import LONGEST_EPISODE, action_chooser
from denser.network import Network

PROGRAM = '''"""A controller that was evolved with denser. It needs only NumPy and Gymnasium."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

TASK = {task!r}

# For each neuron: its activation function, its input weights, its bias and its output weights.
NEURONS = [
{neurons}
]
FUNCTIONS = {{
    "tanh": np.tanh,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "relu": lambda x: np.maximum(x, 0),
    "linear": lambda x: x,
}}


def network(x):
    """The outputs for the observation `x`."""
    return sum(FUNCTIONS[act](np.dot(w, x) + b) * np.array(out) for act, w, b, out in NEURONS)


{action_chooser}

def play(seed=None, render_mode=None):
    """Play one episode, and give its return. With render_mode="human", you can watch it."""
    steps = gymnasium.spec(TASK).max_episode_steps or {longest}
    options = {{"render_mode": render_mode}} if render_mode else {{}}
    with gymnasium.wrappers.FlattenObservation(gymnasium.make(TASK, steps, **options)) as env:
        choose, total = action_chooser(env.action_space), 0.0
        observation, _ = env.reset(seed=seed)
        while True:
            action = choose(network(observation))
            observation, reward, has_ended, is_out_of_time, _ = env.step(action)
            total += float(reward)
            if has_ended or is_out_of_time:
                return total


if __name__ == "__main__":
    print("return:", play())
'''


def controller_program(network: Network, task: str) -> str:
    """Write a program in which a `network` of neurons plays the Gymnasium `task`."""
    network.weights  # noqa: B018  This raises an error if it has none.
    rows = (tuple(one[key] for key in ("act", "w", "b", "out")) for one in network.layers[:-1])
    return PROGRAM.format(
        task=task,
        neurons="\n".join(f"    {row!r}," for row in rows),
        action_chooser=inspect.getsource(action_chooser),
        longest=LONGEST_EPISODE,
    )
