"""Gymnasium's classic control tasks in plain words, for the Lab. Any other task works as well."""

from typing import NamedTuple


class KnownTask(NamedTuple):
    """What a task is about, and what a network's inputs and outputs mean in it."""

    goal: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


KNOWN_TASKS = {
    "CartPole-v1": KnownTask(
        "A pole stands on a cart. The network pushes the cart left or right to keep the pole up."
        " Each step gives a reward of 1, and the episode ends when the pole leans by over 12"
        " degrees or the cart leaves the track. The best possible return is 500, and a mean of 475"
        " counts as solved.",
        ("the cart's position", "its velocity", "the pole's angle", "its angular velocity"),
        ("push left", "push right"),
    ),
    "Acrobot-v1": KnownTask(
        "Two links hang from a bar, like a gymnast. The network turns the joint between them, to"
        " swing the free end above a line. Each step until then gives a reward of −1, for at most"
        " 500 steps. A mean return of −100 counts as solved.",
        (
            "the cosine of the first link's angle",
            "its sine",
            "the cosine of the angle between the links",
            "its sine",
            "the first link's angular velocity",
            "the second link's angular velocity",
        ),
        ("turn one way", "do nothing", "turn the other way"),
    ),
    "Pendulum-v1": KnownTask(
        "A weak motor must swing a pendulum up and hold it there. Each of the 200 steps gives a"
        " negative reward, which is nearest to 0 when the pendulum is upright and still. A mean"
        " return above −300 shows that a network can do this.",
        ("the cosine of the angle from upright", "its sine", "the angular velocity"),
        ("the motor's torque",),
    ),
    "MountainCar-v0": KnownTask(
        "A car must rock back and forth to climb out of a valley. Each step until it reaches the"
        " flag gives a reward of −1, for at most 200 steps. A mean of −110 counts as solved.",
        ("the car's position", "its velocity"),
        ("drive left", "do nothing", "drive right"),
    ),
}
