"""Keeping a model and its scores apart from a user's code that has been edited since."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from denser.errors import DenserError
from denser.layers import own_layers
from denser.network.phenotype import layer_names
from denser.retraining.record import RetrainingRecord
from denser.store.history import History
from denser.training import METRICS

if TYPE_CHECKING:
    from denser.retraining.retraining import Retraining


def layer_fingerprints(phenotype: str) -> dict[str, str]:
    """The fingerprints of the user's layers in a `phenotype`, as they are registered now."""
    names = layer_names(phenotype)
    return {kind.name: kind.fingerprint for kind in own_layers() if kind.name in names}


def edited_layers(record: RetrainingRecord) -> list[str]:
    """The names of its layers that are now registered with other code."""
    if (stored := record.layer_fingerprints) is None:
        return []
    now = layer_fingerprints(record.phenotype)
    return sorted(name for name in now if now[name] != stored.get(name))


def is_edited_metric(name: str, stored: str | None) -> bool:
    """Whether the metric is registered with other code than a `stored` fingerprint says."""
    return stored is not None and name in METRICS and METRICS[name].fingerprint != stored


def has_edited_metric(record: RetrainingRecord) -> bool:
    """Whether its metric is now registered with other code."""
    return is_edited_metric(record.objective.name, record.metric_fingerprint)


def require_same_layers(one: "Retraining") -> None:
    """Weights mean nothing in a layer that computes something else, so refuse to load them."""
    registered = {kind.name for kind in own_layers()}
    for name in one.record.layer_fingerprints or ():
        if name not in registered:
            raise DenserError(
                f"{one.name} was trained with your own layer:{name}, which is not registered."
                f' Call denser.register_layer("{name}", ...) as when it was trained.'
            )
    if edited := edited_layers(one.record):
        raise DenserError(
            f"The code of layer:{edited[0]} has changed since {one.name} was trained, so its"
            f" weights would give wrong predictions. To use {one.name}, register the layer as it"
            " was. To use the new code, train a new model in a new run."
        )


def require_same_metric(history: History, retrainings: Iterable["Retraining"]) -> None:
    """Refuse a new score if other code gave those of the search, or of these `retrainings`."""
    name = history.objective.name
    searched = history.fingerprints.get(f"metric {name}") if history.best else None
    if is_edited_metric(name, searched) or any(
        has_edited_metric(one.record) for one in retrainings
    ):
        raise DenserError(
            f"The code of the metric {name} has changed since this run's scores were measured, so a"
            " new score could not be compared with them. Register the metric as it was, or start a"
            " new run."
        )
