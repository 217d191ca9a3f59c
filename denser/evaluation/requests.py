"""Turning a run's settings into the request for one of its networks."""

from dataclasses import replace

from denser.evaluation.estimate import Estimate, spread_evenly
from denser.network import Phenotype
from denser.search import Settings, budget, survey
from denser.search.candidate import LOSS
from denser.store.description import Description
from denser.training import Request, WorkerLimits, find_metric
from denser.training.measurements import find_measurement
from denser.wording import compact


def request_for(
    description: Description,
    phenotype: str,
    flops: int,
    budgets: int = 1,
    seed: int = 0,
    id: int = 0,
) -> Request:
    """The request to evaluate a network in a search, with so many training `budgets`.

    `flops` are those of the network's trained layers.
    """
    if not description.evaluator.trains:
        return Request(phenotype, seed, id=id)
    settings, outputs = description.settings, description.data.outputs
    names = [objective.name for objective in description.needed if not objective.is_measurement]
    if outputs > 1:
        names.append(LOSS)  # it settles ties
    return Request(
        augmented(phenotype, settings),
        seed,
        epochs=budget.epochs(settings, flops, budgets),
        seconds=budget.seconds(settings, budgets),
        balance=bool(settings.balance),
        folds=description.folds,
        metrics=tuple(find_metric(name, outputs) for name in dict.fromkeys(names)),
        measurements=tuple(find_measurement(one.name) for one in description.measurements),
        keep=settings.keeps_weights and description.folds == 1,
        watch=watch_for(settings),
        id=id,
    )


def estimate_of_search(description: Description, generations: int) -> Estimate:
    """The time for so many `generations`, if their networks are like random ones in size."""
    settings = description.settings
    networks = [sample.network for sample in survey(description.space, 60, settings.lengths).valid]
    typical = spread_evenly(sorted(networks, key=lambda network: network.flops), 4)
    requests = [request_for(description, str(one.phenotype), one.trained_flops) for one in typical]
    rounds = min(settings.racing, 2)  # the second round of a race costs as much as the first
    trainings = generations * rounds * settings.population
    return Estimate(requests, description.data, settings.examples, trainings / max(len(typical), 1))


def why_shorter(settings: Settings, flops: int, effort: int) -> str:
    """Explain why a network has had less training than others. The text is empty if it has not."""
    reasons, racing = [], settings.racing
    if effort < racing:
        reasons.append(
            f"It was trained only briefly, with 1/{racing} of the training budget. In racing,"
            f" only the best 1/{racing} of a generation's new networks are trained fully."
        )
    if (fraction := budget.share_of_epochs(settings, flops)) < 1:
        reasons.append(
            f"It had fewer training steps ({fraction:.0%} of the usual number), because it"
            f" needs more than {compact(settings.budget_flops or 0)} FLOPs."
        )
    return " ".join(reasons)


def augmented(phenotype: str, settings: Settings) -> str:
    """With the run's augmentation, where the learning unit has none of its own."""
    extra = {key: str(value) for key in ("shift", "flip") if (value := getattr(settings, key))}
    if not extra:
        return phenotype
    parsed = Phenotype.parse(phenotype)
    learning = replace(parsed.learning, given=extra | parsed.learning.given)
    return str(replace(parsed, learning=learning))


def watch_for(settings: Settings) -> WorkerLimits:
    """The limits at which a worker that trains for this run is stopped."""
    return WorkerLimits(settings.max_stall, settings.limits.max_gigabytes)
