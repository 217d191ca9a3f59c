"""How much training a network gets. Work is counted, not timed, so that a run can be repeated.

Every network learns from the same number of examples. One with more FLOPs than `budget_flops` does
only as much work as one at that size, so it learns from fewer.
"""

import math
from collections.abc import Callable

from denser.search import timing
from denser.search.settings import Settings
from denser.search.space import Space
from denser.search.survey import survey

# A result holds for another run as long as these settings are the same.
TRAINING_SETTINGS = frozenset(
    ("fitness", "epochs", "examples", "budget_flops", "seconds", "racing", "shift", "flip")
) | {"folds", "balance"}

EXAMPLES = 12_000  # that a network learns from at least, over all its epochs
MOST_EPOCHS = 50  # a small data set is learned by heart in more
FEWEST_SHOWN, MOST_EPOCHS_IN_FOLDS = 5_000, 200  # but a tiny one needs more, for enough steps
FOLDS, ENOUGH_VALIDATION = 5, 200  # fewer validation examples cannot rank networks
QUICK = 0.75  # seconds: a training that takes no longer is not worth shortening
NETWORKS = 10  # that a search of one core-minute has time for

# For a share from 0 to 1: the FLOPs that this share of the grammar's first networks stay below.
Sizes = Callable[[float], int]


def is_small(validation: int) -> bool:
    """Whether data with so many `validation` examples needs folds."""
    return 0 < validation < ENOUGH_VALIDATION


def usual_folds(validation: int) -> int:
    """How many folds such data gets, unless the settings name a number."""
    return FOLDS if is_small(validation) else 1


def fill(settings: Settings, available: int, sizes: Sizes, core_minutes: float = 0) -> Settings:
    """The settings with their budget filled in, for `available` training examples.

    `core_minutes` is how long the search is meant to take, where that is known. Explicit `epochs`
    or `seconds` hold for all networks alike.
    """
    if settings.epochs or settings.seconds:
        given = {"examples": min(settings.examples or available, available) or None}
        return settings.model_copy(update=given | {"budget_flops": settings.budget_flops or 0})

    if core_minutes:
        # Four times the time is twice the networks, each twice as long. That time goes into their
        # size first. What even the grammar's largest would leave over goes into more examples.
        time_each = 60 * core_minutes / (NETWORKS * math.sqrt(core_minutes))
        time_each /= settings.folds or 1
        shown = max(timing.examples_in(time_each, sizes(1)), EXAMPLES)
        least_flops = sizes(0.1)  # however short the time, some networks train in full
    else:
        time_each, shown, least_flops = QUICK, EXAMPLES, sizes(0.5)

    def flops_for(shown: float) -> int:
        return int(float(f"{max(timing.flops_in(time_each, shown), least_flops):.2g}"))

    race = max(settings.racing / 2, 1)  # its first round and its final each take half of the work
    examples = min(settings.examples or int(round(race * shown, -3)), available)
    most = MOST_EPOCHS
    if (settings.folds or 1) > 1:
        most = min(max(most, int(round(FEWEST_SHOWN / examples, -1))), MOST_EPOCHS_IN_FOLDS)
    repeats = min(max(round(race * shown / examples), 1), most)
    filled = {"examples": examples, "epochs": repeats}
    if settings.budget_flops is None:
        filled["budget_flops"] = flops_for(examples * repeats / race)
        if core_minutes and not settings.max_flops:  # a larger one would see too few examples
            filled["max_flops"] = max(
                flops_for(min(EXAMPLES, most * examples)), filled["budget_flops"]
            )
    return settings.model_copy(update=filled)


def flops_quantile(space: Space, share: float) -> int:
    """The FLOPs that this share of the grammar's first networks stay below."""
    flops = sorted(sample.network.flops for sample in survey(space, 100).valid) or [1]
    return flops[min(int(share * len(flops)), len(flops) - 1)]


def share_of_epochs(settings: Settings, flops: int) -> float:
    """A network above `budget_flops` does as much work as one at it, so it takes fewer steps."""
    return min((settings.budget_flops or flops) / flops, 1) if flops else 1


def epochs(settings: Settings, flops: int, effort: int = 1) -> float | None:
    """How long a network trains. In a race, an effort of 1 is the first round."""
    share = share_of_epochs(settings, flops) * effort / settings.racing
    return settings.epochs and settings.epochs * share


def seconds(settings: Settings, effort: int = 1) -> float | None:
    return settings.seconds and settings.seconds * effort / settings.racing


def work(settings: Settings, flops: int, effort: int = 1, validated: int = 0) -> timing.Work:
    """That training, for the model of time. It is measured on `validated` examples."""
    examples = (epochs(settings, flops, effort) or math.inf) * (settings.examples or 1)
    return timing.Work(flops, examples, validated, seconds(settings, effort), settings.folds or 1)
