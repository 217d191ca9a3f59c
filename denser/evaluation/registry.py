"""Evaluators by name: a user's functions, landscapes, control tasks, and evolved weights."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from denser.data import Data, DataInfo
from denser.errors import DenserError
from denser.evaluation.control import PREFIX, ControlEvaluator
from denser.evaluation.direct import read_directions
from denser.evaluation.evaluator import Evaluator, without_data
from denser.evaluation.function import UNNAMED, FunctionEvaluator, OwnFunction
from denser.evaluation.landscape import SUFFIX, Landscape, shipped_landscapes
from denser.evaluation.lookup import LandscapeEvaluator
from denser.evaluation.training import TrainingEvaluator
from denser.evaluation.weights import WEIGHTS, WeightsEvaluator
from denser.grammar import Grammar
from denser.layers import Shape
from denser.store.description import Description
from denser.user_code import require_name
from denser.wording import suggest

EVALUATORS: dict[str, OwnFunction] = {}

EvaluatorSource = str | Path | Landscape


def register_evaluator(
    name: str,
    function: Callable[..., Any],
    *,
    input_shape: Shape | None = None,
    outputs: int | None = None,
    uses_data: bool = False,
    better: str | Mapping[str, str] = "higher",
) -> None:
    """Register a function of your own that scores networks instead of training them.

    Use it with `Run(path, grammar, evaluator=name)`. The function is called in this process, for
    one network after another. If you register a name again, the new function replaces the old one.

    Args:
        name: The name by which runs and reports refer to the evaluator.
        function: It is called as `function(network, seed)`, and returns a number or a dictionary
            of named numbers. If it cannot score a network, it raises `denser.NoScore(reason)`.
            It should derive any random numbers from `seed`, so that a run can be repeated.
        input_shape: The shape of one example, such as (32, 32, 3). Networks are built for it.
        outputs: The number of classes, or 1 to predict a number.
        uses_data: Whether the function needs the run's data. It is then called as
            `function(network, seed, data)`, where `data.train` and `data.validation` each have `x`
            and `y`. It never gets the test data. The data decides `input_shape` and `outputs`.
        better: Whether a "higher" or a "lower" number is better. For named scores, give a
            dictionary with one of these words for each name. The first name is the fitness, unless
            the run chooses another.

    Examples:
        >>> def small(network, seed):
        ...     return network.parameters / len(network.layers)
        >>> register_evaluator("small", small, input_shape=(28, 28, 1), outputs=10, better="lower")
    """
    require_name("An evaluator", name, function)
    if name in shipped_landscapes() or name.endswith(SUFFIX):
        raise DenserError(f"{name} is the name of a landscape. Choose another name.")
    directions = {UNNAMED: better or "higher"} if isinstance(better, str) or not better else better
    if [input_shape, outputs].count(None) != (2 if uses_data else 0):
        raise DenserError(
            "Give an evaluator either input_shape= and outputs=, or uses_data=True to take both"
            " from the data of each run."
        )
    shape = None
    if input_shape is not None and outputs is not None:
        shape = without_data(name, input_shape, outputs, f"{name}/{input_shape}/{outputs}")
    EVALUATORS[name] = OwnFunction(name, function, read_directions(directions), shape)  # type: ignore[arg-type]


def needs_data(source: EvaluatorSource | None) -> bool:
    """Whether this evaluator works on a run's data. None stands for training, which does."""
    own = EVALUATORS.get(source) if isinstance(source, str) else None
    return not own.shape if own else source in (None, WEIGHTS)


def suited_to(grammar: Grammar | None, source: EvaluatorSource | None) -> EvaluatorSource | None:
    """The evaluator that was given (`source`). Without one, evolved weights are not trained."""
    return WEIGHTS if source is None and grammar and grammar.has_weights else source


def find_evaluator(source: EvaluatorSource | None, data: DataInfo | None = None) -> Evaluator:
    """The evaluator for a new run.

    Args:
        source: The name of a registered function; a landscape, its name or its path; "gym:" and the
            name of a task; "weights"; or None to train the networks.
        data: The description of the run's data. Give it if, and only if, `needs_data(source)`.
    """
    if not isinstance(source, EvaluatorSource | None):
        raise DenserError(
            'evaluator must be a name. Call denser.register_evaluator("mine", ...) first.'
        )
    name = source if isinstance(source, str) else ""
    own, names = EVALUATORS.get(name), [*EVALUATORS, *shipped_landscapes(), WEIGHTS]
    if name and not Path(name).suffix and name not in names and not name.startswith(PREFIX):
        fix = f'For your own, call denser.register_evaluator("{name}", function, ...).'
        if re.search(r"-v\d+$", name):
            fix = f'For a task of Gymnasium, write "{PREFIX}{name}".'
        raise DenserError(f"The evaluator {name} is not registered. {suggest(name, names)} {fix}")
    if data and not needs_data(source):
        raise DenserError(
            "This evaluator takes the place of training, so it needs no data. To give data to a"
            " function of your own, register it with uses_data=True."
        )
    if own:
        shape = data or own.shape
        assert shape
        return FunctionEvaluator(own, shape)
    if name.startswith(PREFIX):
        return ControlEvaluator(name.removeprefix(PREFIX).strip())
    if source is not None and name != WEIGHTS:
        return LandscapeEvaluator(Landscape.load(source))
    assert data
    return WeightsEvaluator(data) if source else TrainingEvaluator(data)


def evaluator_of(description: Description, load: Callable[[], Data]) -> Evaluator:
    """The evaluator of a stored run that trains nothing. `load` gives its data."""
    info = description.evaluator
    way_on = f"To resume, give the run {info} as it was: Run(path, evaluator=...)."
    needed = [objective.name for objective in description.needed]
    found: Evaluator
    if info.plays:
        found = ControlEvaluator(info.name)
    elif info.uses_weights:
        found = WeightsEvaluator(description.data, load, needed)
    elif info.is_own_code:
        if not (own := EVALUATORS.get(info.name)):
            raise DenserError(
                f"The evaluator {info.name} is not registered. The run can still be explored."
                f' To resume, call denser.register_evaluator("{info.name}", function, ...).'
            )
        found = FunctionEvaluator(own, own.shape or description.data, load, needed)
    elif not info.source:
        raise DenserError(f"The run's landscape was never saved to a file. {way_on}")
    else:
        try:
            found = LandscapeEvaluator(Landscape.load(info.source))
        except DenserError as error:
            raise DenserError(f"{error} {way_on}") from None
    if (
        found.data.fingerprint != description.data.fingerprint
        or found.info.has_data != info.has_data
    ):
        changed = "its input_shape or its outputs" if info.is_own_code else "its scores"
        changed = "its code or its settings" if info.plays else changed
        raise DenserError(f"Since the run was made, {info} has changed {changed}. {way_on}")
    return found
