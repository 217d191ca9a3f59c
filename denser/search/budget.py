"""The training budget: how much training a network gets during the search.

The budget counts work and not time, so that a run can be repeated exactly. Every network learns
from the same number of examples, unless it has more FLOPs than the setting `budget_flops`. Such a
network gets the same amount of work as one of that size, and so it learns from fewer examples:

    epochs of a network = epochs · min(1, budget_flops / FLOPs of the network)

The FLOPs of a frozen stem do not count, because its features are computed only once.
"""

import math
from collections.abc import Callable

from denser.network.families import family_of
from denser.search import timing
from denser.search.known import known_networks
from denser.search.settings import Settings
from denser.search.space import Space
from denser.search.survey import survey

# A result can be reused in another run only if these settings are the same in both.
TRAINING_SETTINGS = frozenset(
    ("fitness", "epochs", "examples", "budget_flops", "seconds", "racing", "shift", "flip")
) | {"folds", "all_folds", "balance", "inherit"}

EXAMPLES = 12_000  # a network should learn from this many examples, summed over all epochs
STEPS = 150  # in a search with a planned time, this many batches are enough too
MOST_EPOCHS = 50  # with more epochs, a network memorises a small data set
FEWEST_SHOWN = 5_000  # but a tiny data set needs this many examples, to give enough training steps
MOST_EPOCHS_IN_FOLDS = 200  # the limit on the epochs of such a data set
ENOUGH_VALIDATION = 200  # fewer validation examples than this cannot rank networks reliably
FOLDS = 5  # the folds of the cross-validation that is used instead
QUICK = 0.75  # a training of at most this many seconds is not worth shortening
NETWORKS = 10  # how many networks a search tries in one minute on one core

# A quantile function: sizes(0.5) is the median of the FLOPs of the grammar's random networks.
Sizes = Callable[[float], int]


def is_small(validation: int) -> bool:
    """Return whether this number of `validation` examples calls for cross-validation."""
    return 0 < validation < ENOUGH_VALIDATION


def usual_folds(validation: int) -> int:
    """Return the default number of folds for this number of `validation` examples."""
    return FOLDS if is_small(validation) else 1


def fill(
    settings: Settings,
    available: int,
    sizes: Sizes,
    core_minutes: float = 0,
    examples_in: Callable[[float], float] = lambda seconds: EXAMPLES,
) -> Settings:
    """Return the settings with the missing parts of the training budget filled in.

    If the user has given `epochs` or `seconds`, they apply to all networks alike.

    Args:
        settings: The settings that the user has asked for.
        available: The number of training examples in the data.
        sizes: The quantiles of the FLOPs of the grammar's random networks.
        core_minutes: The planned time of the search, in minutes times cores, or 0 if it is unknown.
        examples_in: How many examples a network should learn from, if it has so many seconds.
    """
    if settings.epochs or settings.seconds:
        given = {"examples": min(settings.examples or available, available) or None}
        return settings.model_copy(update=given | {"budget_flops": settings.budget_flops or 0})

    if core_minutes:
        # The number of networks and the time for each both grow with the square root of the total
        # time. A network's time first goes into allowing larger networks. If even the grammar's
        # slowest network would need under half of that time, all get more examples.
        time_each = 60 * core_minutes / (NETWORKS * math.sqrt(core_minutes))
        time_each /= settings.folds or 1
        shown = examples_in(time_each / 2)
        least_flops = sizes(0.1)  # however short the time, the smallest tenth train in full
    else:
        time_each, shown, least_flops = QUICK, EXAMPLES, sizes(0.5)

    def flops_for(shown: float) -> int:
        """The FLOPs that fit into the time for `shown` examples, to two significant digits."""
        return int(float(f"{max(timing.flops_in(time_each, shown), least_flops):.2g}"))

    # Each of the two rounds of a race costs 1/racing of training all networks fully. For the same
    # total work, a full training can therefore be racing/2 times as long.
    race = max(settings.racing / 2, 1)
    examples = min(settings.examples or int(round(race * shown, -3)), available)
    most = MOST_EPOCHS
    if (settings.folds or 1) > 1:
        most = min(max(most, int(round(FEWEST_SHOWN / examples, -1))), MOST_EPOCHS_IN_FOLDS)
    repeats = min(max(round(race * shown / examples), 1), most)
    filled = {"examples": examples, "epochs": repeats}
    if settings.budget_flops is None:
        filled["budget_flops"] = flops_for(examples * repeats / race)
        if core_minutes and not settings.max_flops:  # larger networks would see too few examples
            filled["max_flops"] = max(
                flops_for(min(EXAMPLES, most * examples)), filled["budget_flops"]
            )
    return settings.model_copy(update=filled)


def flops_quantile(space: Space, share: float) -> int:
    """Return the FLOPs below which the fraction `share` of the grammar's random networks lie.

    In a broad grammar, the costliest network family decides. Otherwise the cheap families would set
    the budget, and the others would lose only because they got fewer training steps.
    """
    is_broad = bool(known_networks(space))
    families: dict[str, list[int]] = {}
    for _, network, _ in survey(space, 100).valid:
        family = family_of(str(network.phenotype)) if is_broad else "all"
        families.setdefault(family, []).append(network.trained_flops)
    groups = [sorted(flops) for flops in families.values()] or [[1]]
    return max(flops[min(int(share * len(flops)), len(flops) - 1)] for flops in groups)


def affordable_examples(space: Space, seconds: float) -> float:
    """Return how many examples the grammar's slowest networks learn from in so many `seconds`.

    It is never fewer than are needed to rank networks. Small batches need fewer examples.
    """
    networks = [sample.network.head for sample in survey(space, 100).valid]
    if not networks:
        return EXAMPLES
    slowest = max(timing.Speed.of(network).per_example for network in networks)
    batch_size = max(network.phenotype.learning["batch_size"] for network in networks)
    return max(seconds / slowest, min(max(STEPS * batch_size, FEWEST_SHOWN), EXAMPLES))


def share_of_epochs(settings: Settings, flops: int) -> float:
    """Return the fraction of the epochs that a network with these `flops` gets."""
    return min((settings.budget_flops or flops) / flops, 1) if flops else 1


def epochs(settings: Settings, flops: int, effort: int = 1) -> float | None:
    """Return the epochs for a network with these `flops`. In a race, effort 1 is round one."""
    share = share_of_epochs(settings, flops) * effort / settings.racing
    return settings.epochs and settings.epochs * share


def seconds(settings: Settings, effort: int = 1) -> float | None:
    """Return the time limit for a training with this `effort`, if the run has a time limit."""
    return settings.seconds and settings.seconds * effort / settings.racing
