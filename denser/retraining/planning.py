"""What exactly a retraining will train: the network, adapted to the data, with a recipe."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from denser.data import Data
from denser.data.smoothness import are_pictures
from denser.errors import DenserError, limit
from denser.evaluation.requests import augmented
from denser.network import IMAGE, Limits, Network, Phenotype, load_phenotype
from denser.network.reading import read_parts
from denser.retraining.bad_training import guessing_scores
from denser.retraining.own_code import layer_fingerprints, require_layers_as_searched
from denser.retraining.recipe_choice import (
    chosen_recipe,
    may_overfit,
    needs_refit,
    searched_epochs,
    usual_epochs,
)
from denser.retraining.record import RetrainingPlan, RetrainingRecord
from denser.retraining.report import metrics_for
from denser.search import timing
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.store.weights import KeptWeights
from denser.training import with_recipe
from denser.training.recipes import AS_EVOLVED, AUTO, MODERN
from denser.training.request import Fallback

PAPER_SIZE = (32, 32)  # what a phenotype from elsewhere is taken to be made for

Subject = Individual | str | Path  # or a phenotype: its text, its file, or a shipped name


class Options(NamedTuple):
    """The arguments of `Run.retrain`, apart from the network and the seed."""

    epochs: int | None = None
    minutes: float | None = None
    recipe: str = AUTO
    refit: bool | None = None
    inherit: bool = False
    data: Data | str | Path | None = None
    device: str | None = None
    wait: bool = True
    progress: bool = True


def make_plan(
    history: History,
    data: Data,
    options: Options,
    subject: Subject,
    seed: int = 0,
    cores: float = 1,
) -> RetrainingPlan:
    """Plan what `Run.retrain` asks for. `cores` is its computing power, in laptop cores."""
    epochs, minutes = options.epochs, options.minutes
    limit("epochs", epochs), limit("minutes", minutes)
    recipe, refit, inherit = options.recipe, options.refit, options.inherit
    description = history.description
    settings, info = description.settings, data.info
    one = subject if isinstance(subject, Individual) else None
    if inherit and not (one and info.fingerprint == description.data.fingerprint):
        raise DenserError(
            "inherit=True continues from the weights of the search, so it needs a network of this"
            " run, given by its number, and the run's own data."
        )
    if one:
        require_layers_as_searched(history, one)
        description.require_same_layers()
        name, size = f"#{one.id}", description.data.shape[:-1]
        evolved = Phenotype.parse(augmented(one.phenotype, settings))
    else:
        (name, evolved), size = load_phenotype(subject), PAPER_SIZE
    is_auto, usual = recipe == AUTO, usual_epochs(description, one, info, recipe)
    original = Network(evolved, data.shape, data.outputs)
    recipe = chosen_recipe(recipe, info, original)
    searched = searched_epochs(description, one, info) if is_auto and not inherit else None
    if searched and description.folds > 1:  # more time would only go into overfitting
        epochs = epochs or usual

    one_epoch = len(data.train) * timing.Speed.of(original.head).per_example
    affordable = 60 * (minutes or 0) * cores / one_epoch
    pictures = are_pictures(data.train.x)
    phenotype = with_recipe(
        evolved, recipe, data.shape, data.mirrors, epochs or affordable, len(data.train), pictures
    )
    # A limit on FLOPs that only the search's time has set does not bind a retraining.
    limits = replace(settings.limits, max_flops=description.choices.given.get("max_flops"))
    network = fitted(phenotype, data, size, limits)
    if fault := limits.check(network):
        raise DenserError(f"{name} cannot be trained on {info}. {fault.reason}")
    if epochs is None and minutes is None:
        epochs = phenotype.learning.properties["epochs"] or usual

    length, fallback = epochs or affordable, None
    is_as_searched = searched and recipe == AS_EVOLVED and length <= math.ceil(searched)
    if one and searched and length >= searched and not is_as_searched:
        fallback = Fallback(str(evolved), searched, one.fitness or 0)
    refit = is_auto and needs_refit(description, info) if refit is None else refit
    fills_the_time = is_auto and not (epochs or inherit or refit)
    tries_short = fills_the_time and recipe == MODERN and may_overfit(network, affordable, usual)
    # The score of a function or of a landscape is no metric that a training could measure.
    objective = description.objective if description.evaluator.trains else None
    metrics = metrics_for(objective, data.outputs)
    return RetrainingPlan(
        name=name,
        individual=one.id if one else None,
        recipe=recipe,
        phenotype=str(network.phenotype),
        data=info,
        objective=Objective.of(metrics[0]),
        layer_fingerprints=layer_fingerprints(str(network.phenotype)),
        metric_fingerprint=metrics[0].fingerprint,
        guessing=guessing_scores(data, metrics),
        rarest=int(np.bincount(data.validation.y).min()) if data.classes else None,
        epochs=epochs,
        minutes=minutes,
        seed=seed,
        inherits=KeptWeights(history).name(one) if one and inherit else "",
        balance=bool(settings.balance and data.classes),
        keep_best=is_auto and not is_as_searched,
        short_epochs=usual if tries_short else None,
        fallback=fallback,
        refit=refit,
    )


def plan_further(earlier: RetrainingRecord, epochs: int) -> RetrainingPlan:
    """Plan more `epochs` from the weights of an `earlier` retraining, with the same recipe."""
    if epochs < 1:
        raise DenserError(f"epochs must be 1 or more, not {epochs}.")
    plan = RetrainingPlan(**dict(earlier))  # without its outcome
    plan.epochs, plan.minutes, plan.keep_best, plan.fallback = epochs, None, False, None
    plan.short_epochs = None
    plan.seed, plan.continues, plan.planned = earlier.seed + 1, earlier.id, ""
    plan.layer_fingerprints = layer_fingerprints(plan.phenotype)
    plan.metric_fingerprint = metrics_for(plan.objective, plan.data.outputs)[0].fingerprint
    return plan


def fitted(phenotype: Phenotype, data: Data, size: tuple[int, ...], limits: Limits) -> Network:
    """The network for this data. If it is invalid there, images are resized to its own `size`."""
    network = Network(phenotype, data.shape, data.outputs)
    if not limits.check(network) or (len(size), len(data.shape)) != (2, 3):
        return network
    layers = read_parts(f"layer:resize size:{size[0]},{size[1]}")
    for index, part in enumerate(phenotype.layers):
        layers.append(part.fed_by([source - IMAGE for source in part.inputs(index)], index + 1))
    resized = Network(replace(phenotype, layers=tuple(layers)), data.shape, data.outputs)
    return network if limits.check(resized) else resized
