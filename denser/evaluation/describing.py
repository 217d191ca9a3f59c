"""Describing a new run: what is not given follows from the grammar, the evaluator and the time."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from denser.data import DataInfo
from denser.errors import DenserError
from denser.evaluation.evaluator import Evaluator
from denser.genotype import find_operator
from denser.grammar import Grammar, Terminal
from denser.layers import Kind, own_augmentations, own_layers
from denser.layers.kind import plain
from denser.search import STRATEGIES, Settings, Space, budget, find_strategy
from denser.search.initial import initial_candidates
from denser.search.settings import COMMON, SIZES
from denser.search.strategy import MAP_ELITES
from denser.store.choices import Choices
from denser.store.description import Description
from denser.store.objective import Objective
from denser.training import MEASUREMENTS, find_metric
from denser.workers.machine import gigabytes_per_training

# These have no effect unless networks are trained.
ONLY_FOR_TRAINING = (*sorted(budget.TRAINING_SETTINGS - {"fitness"}), "max_stall", "threads")
AXES = ("x_axis", "y_axis")  # the settings of MAP-Elites that name a size or a score


def describe(
    grammar: Grammar,
    evaluator: Evaluator,
    choices: Choices,
    core_minutes: Callable[[Settings], float] = lambda settings: 0,
) -> Description:
    """`core_minutes(settings)` says how much computing the search is meant to take, if known."""
    asked, data = Settings.read(choices.values), evaluator.data
    for name in asked.operators:
        find_operator(name)
    fitness, objectives = objectives_of(asked, evaluator)
    names: dict[str, Any] = {
        "fitness": fitness.name,
        "objectives": tuple(one.name for one in objectives),
    }
    axes = axes_of(asked, evaluator, fitness)
    names |= {setting: axis.name for setting, axis in zip(AXES, axes, strict=False)}
    settings = asked.model_copy(update=names | defaults_for(grammar, choices.values))
    require_weights_where_needed(grammar, evaluator)

    if evaluator.info.trains:
        gigabytes = settings.max_gigabytes or gigabytes_per_training()
        settings = settings.model_copy(update={"max_gigabytes": gigabytes})
    space = Space(grammar, data.shape, data.outputs, settings.limits)
    space.require_fit()
    if evaluator.info.trains:
        if grammar.has_stem and (settings.shift or settings.flip):
            raise DenserError(
                "shift and flip have no effect, since a pretrained stem sees each image only once."
                " Leave them out, or use the grammar image."
            )
        settings = with_protocol(settings, data)
        typical = partial(budget.flops_quantile, space)
        affordable = partial(budget.affordable_examples, space)
        settings = budget.fill(settings, data.sizes[0], typical, core_minutes(settings), affordable)
    else:
        settings = without_training(settings, evaluator, choices)

    initial_candidates(replace(space, limits=settings.limits), settings.initial)  # or it raises

    return Description(
        grammar_name=grammar.name,
        grammar_text=grammar.text,
        choices=choices.sorted_as(asked, settings),
        data=data,
        evaluator=evaluator.info,
        objective=fitness,
        objectives=objectives,
        axes=axes,
        own_layers=keys_of_used(own_layers(), grammar.layer_words),
        own_augmentations=keys_of_used(own_augmentations(), grammar.augment_words),
    )


def defaults_for(grammar: Grammar, values: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that are different for this `grammar`, unless the `values` have their own.

    A network with evolved weights is quick to score, and a small population of them often gets
    stuck in a poor solution.
    """
    strategy = STRATEGIES.get(values.get("strategy") or "")
    has_own = values.get("population") or (strategy and "population" in strategy.defaults)
    return {"population": 24} if grammar.has_weights and not has_own else {}


def require_weights_where_needed(grammar: Grammar, evaluator: Evaluator) -> None:
    """Raise an error if the evaluator would ignore evolved weights, or would miss them."""
    if grammar.has_weights and evaluator.info.trains:
        raise DenserError(
            "The genes of layer:neuron hold weights, but this run trains its networks, which would"
            " replace those weights. Start a new run with this grammar."
        )
    if evaluator.info.uses_weights and not grammar.has_weights:
        raise DenserError(
            f"With {evaluator.info}, nothing is trained, so the genes must hold the weights. The"
            f" grammar {grammar.name} has no layer:neuron. Leave it out to get one that does."
        )


def axes_of(settings: Settings, evaluator: Evaluator, fitness: Objective) -> tuple[Objective, ...]:
    """The sizes or scores on the two axes of the archive, if the strategy is MAP-Elites."""
    if settings.strategy != MAP_ELITES or not find_strategy(MAP_ELITES).shipped:
        return ()

    def find(name: str) -> Objective:
        if name.lower() in SIZES:
            return Objective.of_size(name.lower())
        try:
            return fitness if name in ("fitness", fitness.name) else evaluator.score_named(name)
        except DenserError as error:
            raise DenserError(f"{error} An axis can also be: {', '.join(SIZES)}.") from None

    x, y = (find(settings.own[setting]) for setting in AXES)
    if x == y:
        raise DenserError(f"x_axis and y_axis are both {x.name}. Choose two different ones.")
    return x, y


def keys_of_used(kinds: Iterable[Kind], words: Iterable[Terminal]) -> dict[str, list[str]]:
    """For each of the `kinds` that one of a grammar's `words` names, the names of its keys."""
    used = {plain(word.value) for word in words}
    return {kind.name: [key.name for key in kind.keys] for kind in kinds if kind.name in used}


def with_protocol(settings: Settings, data: DataInfo) -> Settings:
    """With `folds` and `balance` as the data and the fitness need them, unless they are given."""
    if settings.balance and not data.classes:
        raise DenserError("balance has no effect, since the data has a number to predict.")
    if settings.inherit and (settings.folds or 1) > 1:
        raise DenserError(
            "inherit cannot be combined with cross-validation, because a child would be scored on"
            " examples that its parents were trained on. Give folds=1."
        )
    needed = {
        "folds": 1 if settings.inherit else budget.usual_folds(data.sizes[1]),
        "balance": find_metric(settings.fitness, data.outputs).balanced,
    }
    return settings.model_copy(
        update={name: value for name, value in needed.items() if getattr(settings, name) is None}
    )


def objectives_of(
    settings: Settings, evaluator: Evaluator
) -> tuple[Objective, tuple[Objective, ...]]:
    """The fitness, and all the objectives. The first of them that is a score is the fitness."""
    if settings.fitness in SIZES:
        raise DenserError(
            f"The fitness is a score, and {settings.fitness} is a size. To optimise both, give"
            f' objectives=["fitness", "{settings.fitness}"].'
        )

    def find(name: str) -> Objective:
        if name.lower() in SIZES:
            return Objective.of_size(name.lower())
        try:
            return evaluator.objective(settings.fitness if name == "fitness" else name)
        except DenserError as error:
            others = [*SIZES, *(MEASUREMENTS if evaluator.info.trains else ())]
            close = get_close_matches(name.lower(), others, n=1, cutoff=0.75)
            if close and name.lower() not in others:
                message = f"There is no objective {name}. Did you mean {close[0]}?"
                raise DenserError(message) from None
            if evaluator.info.trains:
                others.append("or a measurement from denser.register_measurement")
            raise DenserError(f"{error} An objective can also be: {', '.join(others)}.") from None

    objectives = tuple(dict.fromkeys(map(find, settings.objectives)))
    scores = [one for one in objectives if not one.is_size and not one.is_measurement]
    fitness = evaluator.objective(settings.fitness or next((one.name for one in scores), None))
    if fitness.is_measurement:
        raise DenserError(
            f"The fitness is a metric of the predictions, and {fitness.name} is a measurement of"
            f' the model. To optimise both, give objectives=["fitness", "{fitness.name}"].'
        )
    if objectives and fitness not in scores:
        listed = ", ".join(settings.objectives)
        raise DenserError(f"The objectives ({listed}) must include the fitness, {fitness.name}.")
    return fitness, objectives


def without_training(settings: Settings, evaluator: Evaluator, choices: Choices) -> Settings:
    """Turn off what a strategy does by default and the evaluator has no use for."""
    for name in ONLY_FOR_TRAINING:
        if getattr(settings, name) != COMMON[name].default:
            raise DenserError(f"{name} has no effect, since {evaluator.info} trains nothing.")
    own = find_strategy(settings.strategy).settings
    turned_off = {name: 0 for name in own if own[name].needs_weights}
    if (
        "levels_back" in own
        and choices.given.get("levels_back") is None
        and not evaluator.scores_skips
    ):
        turned_off["levels_back"] = 1  # this makes no skip connections
    return settings.model_copy(update=turned_off)
