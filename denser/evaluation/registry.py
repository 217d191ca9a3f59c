"""Evaluators by name: a user's functions, and landscapes."""

from collections.abc import Mapping
from pathlib import Path

from denser.errors import DenserError
from denser.evaluation.evaluator import Evaluator
from denser.evaluation.function import UNNAMED, FunctionEvaluator, Judge
from denser.evaluation.landscape import SUFFIX, Landscape, shipped_landscapes
from denser.evaluation.lookup import LandscapeEvaluator
from denser.layers import Shape
from denser.store.description import Description
from denser.user_code import require_name
from denser.wording import suggest

EVALUATORS: dict[str, FunctionEvaluator] = {}

EvaluatorSource = str | Path | Landscape


def register_evaluator(
    name: str,
    function: Judge,
    *,
    input_shape: Shape,
    outputs: int,
    better: str | Mapping[str, str] = "higher",
) -> None:
    """Register a function of your own that scores networks instead of training them.

    Use it with `Run(path, grammar, evaluator=name)`. Such a run needs neither data nor TensorFlow.
    The function is called in this process, for one network after another. If you register a name
    again, the new function replaces the old one.

    Args:
        name: The name by which runs and reports refer to the evaluator.
        function: It is called as `function(network, seed)`, and returns a number or a dictionary
            of named numbers. If it cannot score a network, it raises `denser.NoScore(reason)`.
            It should derive any random numbers from `seed`, so that a run can be repeated.
        input_shape: The shape of one example, such as (32, 32, 3). Networks are built for it.
        outputs: The number of classes, or 1 to predict a number.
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
    EVALUATORS[name] = FunctionEvaluator(name, function, input_shape, outputs, directions)  # type: ignore[arg-type]


def find_evaluator(source: EvaluatorSource) -> Evaluator:
    """A registered function by its name; or a landscape by its name, its path, or itself."""
    if not isinstance(source, EvaluatorSource):
        raise DenserError(
            'evaluator must be a name. Call denser.register_evaluator("mine", ...) first.'
        )
    if isinstance(source, str):
        if source in EVALUATORS:
            return EVALUATORS[source]
        if source not in shipped_landscapes() and not Path(source).suffix:
            raise DenserError(
                f"The evaluator {source} is not registered."
                f" {suggest(source, [*EVALUATORS, *shipped_landscapes()])}"
                f' For your own, call denser.register_evaluator("{source}", function, ...).'
            )
    return LandscapeEvaluator(Landscape.load(source))


def evaluator_of(description: Description) -> Evaluator:
    """The function or the landscape that a stored run was made with."""
    info = description.evaluator
    way_on = f"To resume, give the run {info} as it was: Run(path, evaluator=...)."
    if info.kind == "function":
        if info.name not in EVALUATORS:
            raise DenserError(
                f"The evaluator {info.name} is not registered. The run can still be explored."
                f' To resume, call denser.register_evaluator("{info.name}", function, ...).'
            )
        found: Evaluator = EVALUATORS[info.name]
    elif not info.source:
        raise DenserError(f"The run's landscape was never saved to a file. {way_on}")
    else:
        try:
            found = LandscapeEvaluator(Landscape.load(info.source))
        except DenserError as error:
            raise DenserError(f"{error} {way_on}") from None
    if found.data.fingerprint != description.data.fingerprint:
        changed = "its input_shape or its outputs" if info.kind == "function" else "its scores"
        raise DenserError(f"Since the run was made, {info} has changed {changed}. {way_on}")
    return found
