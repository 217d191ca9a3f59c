"""The default recipe, `auto`: it keeps what the search found wherever that matters."""

import math

from denser.data import DataInfo
from denser.network import Network
from denser.search import budget
from denser.store.description import Description
from denser.store.individual import Individual
from denser.training.recipes import AS_EVOLVED, AUTO, MODERN

DEFAULT_EPOCHS = 10


def chosen_recipe(recipe: str, data: DataInfo, network: Network) -> str:
    """On tables and on small data, the evolved weight decay and rate are much of the result.

    The features of a pretrained stem are a table too.
    """
    if recipe != AUTO:
        return recipe
    is_delicate = len(network.head.input_shape) == 1 or budget.is_small(data.sizes[1])
    return AS_EVOLVED if is_delicate and network.phenotype.learning.given else MODERN


def searched_epochs(
    description: Description, one: Individual | None, data: DataInfo
) -> float | None:
    """How long a network trained in the search, in passes over all the training examples.

    It is None unless it has a fitness from a training on this same `data`. With weight
    inheritance it is None too, since the fitness also comes from the training of its ancestors.
    """
    settings = description.settings
    if not one or one.fitness is None or not description.evaluator.trains or settings.inherit:
        return None
    if data.fingerprint != description.data.fingerprint or not settings.examples:
        return None
    points = one.evaluation.points
    epochs = points[-1].epoch if settings.seconds and points else None
    epochs = epochs or budget.epochs(settings, one.trained_flops, one.evaluation.effort)
    own_limit = one.network.phenotype.learning.properties["epochs"] or math.inf
    return epochs and min(epochs, own_limit) * settings.examples / data.sizes[0]


def usual_epochs(
    description: Description, one: Individual | None, data: DataInfo, recipe: str
) -> int:
    """The default epochs. Small data needs more; after cross-validation, use the search's."""
    usual = min(max(DEFAULT_EPOCHS, 10 * round(3_000 / (data.sizes[0] or math.inf))), 100)
    searched = searched_epochs(description, one, data) if recipe == AUTO else None
    if not searched:
        return usual
    return math.ceil(searched if description.folds > 1 else max(searched, usual))


def may_overfit(network: Network, epochs: float, usual: int) -> bool:
    """Whether so many `epochs` may be worse than the `usual` ones. Shifts prevent memorising."""
    return epochs >= 3 * usual and not any(part.kind == "shift" for part in network.views)


def needs_refit(description: Description, data: DataInfo) -> bool:
    """Whether the validation data is too valuable to leave out: it is recent, or data is scarce."""
    is_own = data.fingerprint == description.data.fingerprint
    return data.in_time or (description.folds > 1 if is_own else budget.is_small(data.sizes[1]))
