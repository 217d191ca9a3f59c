"""What exactly a retraining will train: the network, fitted to the data, under a recipe."""

from dataclasses import replace
from pathlib import Path

from denser.data import Data
from denser.errors import DenserError
from denser.evaluation.trainings import augmented
from denser.network import IMAGE, Limits, Network, Phenotype, load_phenotype
from denser.network.reading import read_parts
from denser.retraining.bad_training import guessing_scores
from denser.retraining.measurement import metrics_for
from denser.retraining.retraining import RetrainingRecord
from denser.search import timing
from denser.store.description import Description
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.training import with_recipe

DEFAULT_EPOCHS = 10
PAPER_SIZE = (32, 32)  # what a phenotype from elsewhere is taken to be made for

Subject = Individual | str | Path  # or a phenotype: its text, its file, or a shipped name


def plan(
    description: Description,
    subject: Subject,
    data: Data,
    recipe: str,
    epochs: int | None,
    minutes: float | None,
    seed: int,
    cores: float,
) -> RetrainingRecord:
    """`cores` is how much computing each of the `minutes` buys, in laptop cores."""
    settings = description.settings
    if isinstance(subject, Individual):
        description.require_same_layers()
        name, size = f"#{subject.id}", description.data.shape[:-1]
        phenotype = Phenotype.parse(augmented(subject.phenotype, settings))
    else:
        (name, phenotype), size = load_phenotype(subject), PAPER_SIZE
    flops = Network(phenotype, data.shape, data.outputs).flops
    affordable = timing.examples_in(60 * (minutes or 0) * cores, flops) / len(data.train)
    phenotype = with_recipe(
        phenotype, recipe, data.shape, data.mirrors, epochs or affordable, len(data.train)
    )
    # A limit on FLOPs that only the search's time has set does not bind a retraining.
    limits = replace(settings.limits, max_flops=description.choices.given.get("max_flops"))
    network = fitted(phenotype, data, size, limits)
    if fault := limits.check(network):
        raise DenserError(f"{name} cannot be trained on {data.info}. {fault.reason}")
    if epochs is None and minutes is None:
        epochs = phenotype.learning.properties["epochs"] or default_epochs(len(data.train))
    # The score of a function or of a landscape is no metric that a training could measure.
    objective = description.objective if description.evaluator.trains else None
    metrics = metrics_for(objective, data.outputs)
    return RetrainingRecord(
        name=name,
        recipe=recipe,
        phenotype=str(network.phenotype),
        data=data.info,
        objective=Objective.of(metrics[0]),
        guessing=guessing_scores(data, metrics),
        epochs=epochs,
        minutes=minutes,
        seed=seed,
    )


def default_epochs(examples: int) -> int:
    """A small set needs more of them for as many steps."""
    return min(max(DEFAULT_EPOCHS, 10 * round(3_000 / max(examples, 1))), 100)


def fitted(phenotype: Phenotype, data: Data, size: tuple[int, ...], limits: Limits) -> Network:
    """On the data as it is; or, where that fails, on images resized to the network's own `size`."""
    network = Network(phenotype, data.shape, data.outputs)
    if not limits.check(network) or (len(size), len(data.shape)) != (2, 3):
        return network
    layers = read_parts(f"layer:resize size:{size[0]},{size[1]}")
    for index, part in enumerate(phenotype.layers):
        layers.append(part.fed_by([source - IMAGE for source in part.inputs(index)], index + 1))
    resized = Network(replace(phenotype, layers=tuple(layers)), data.shape, data.outputs)
    return network if limits.check(resized) else resized
