"""How much training a network gets. Work is counted, not timed, so that a run can be repeated."""

import math
from collections.abc import Callable

from denser.search.settings import Settings
from denser.search.space import Space
from denser.search.survey import survey

# A result holds for another run as long as these settings are the same.
TRAINING_SETTINGS = frozenset(
    ("fitness", "epochs", "examples", "budget_flops", "seconds", "racing", "shift", "flip")
)

LEAST_PASSES = 12_000  # examples shown to each network, over all its epochs
MOST_EPOCHS = 50
LONG_SEARCH = 4  # core-minutes, from which networks are larger, and race
RACING = 6  # of a default population, two reach the final
STEP_COST = 3  # a training step costs about three forward passes
CORE_PACE = 20e9  # FLOPs a second that one laptop core reaches on small networks
CHEAP = 25e9  # FLOPs of a training that takes about as long as its set-up: not worth shortening
AFFORDABLE = 200e9  # FLOPs that a long search leaves uncut, times the root of its core-minutes


def fill(
    settings: Settings,
    available: int,
    typical_flops: Callable[[float], int],
    core_minutes: float = 0,
) -> Settings:
    """The settings with their budget filled in, for this many training examples.

    With `core_minutes` to spend, the search has more networks, and larger ones, and trains the
    fittest for longer. Explicit `epochs` or `seconds` hold for all networks alike.
    """
    if settings.epochs or settings.seconds:
        given = {"examples": min(settings.examples or available, available) or None}
        return settings.model_copy(update=given | {"budget_flops": settings.budget_flops or 0})

    is_long, racing = core_minutes >= LONG_SEARCH, settings.racing
    if is_long and "racing" not in settings.model_fields_set:
        racing = RACING
    flops = typical_flops(0.75 if is_long else 0.5)
    networks = 30 * math.sqrt(core_minutes) or 1
    growth = max(math.sqrt(core_minutes / 10), 1)  # of the trainings, and of the networks
    uncut = AFFORDABLE * math.sqrt(core_minutes) if is_long else CHEAP

    fair_share = 60 * core_minutes * CORE_PACE / (networks * STEP_COST * flops)
    grown = min(LEAST_PASSES * growth, uncut / (STEP_COST * flops))
    passes = max(fair_share, grown, LEAST_PASSES)
    passes *= max(0.75 * racing, 1)  # the first round gives up a quarter for the final's sake
    examples = min(settings.examples or int(round(passes, -3)), available)
    repeats = min(max(round(passes / examples), 1), MOST_EPOCHS)

    flops = round(max(flops * growth, uncut * racing / (STEP_COST * examples * repeats)))
    budget = int(float(f"{flops:.2g}")) if settings.budget_flops is None else settings.budget_flops
    filled = {"examples": examples, "epochs": repeats, "budget_flops": budget, "racing": racing}
    return settings.model_copy(update=filled)


def flops_quantile(space: Space, share: float) -> int:
    """The FLOPs that this share of the grammar's first networks stay below."""
    flops = sorted(sample.network.flops for sample in survey(space, 100).valid) or [1]
    return flops[int(share * len(flops))]


def share_of_epochs(settings: Settings, flops: int) -> float:
    """A network above `budget_flops` does as much work as one at it, so it takes fewer steps."""
    return min((settings.budget_flops or flops) / flops, 1) if flops else 1


def epochs(settings: Settings, flops: int, effort: int = 1) -> float | None:
    """How long a network trains. In a race, an effort of 1 is the first round."""
    share = share_of_epochs(settings, flops) * effort / settings.racing
    return settings.epochs and settings.epochs * share


def seconds(settings: Settings, effort: int = 1) -> float | None:
    return settings.seconds and settings.seconds * effort / settings.racing


def work(settings: Settings, flops: int, effort: int = 1) -> float:
    """The FLOPs of that training. A budget in seconds counts as one epoch."""
    return (
        STEP_COST * flops * (epochs(settings, flops, effort) or effort) * (settings.examples or 0)
    )
