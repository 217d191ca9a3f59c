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
    """Let a function take the place of training: `Run(path, grammar, evaluator=name)`.

    Such a run needs neither data nor TensorFlow. The function is called in this process, for one
    network after another. Registering a name again replaces it.

    Args:
        name: What runs and reports call it.
        function: `function(network, seed)` returns a number, or a dict of named numbers. It
            raises `denser.NoScore(reason)` for a network that it cannot judge. Any random numbers
            should follow from `seed`, so that a run can be repeated.
        input_shape: The shape of one example, for which the networks are built: (32, 32, 3).
        outputs: The number of classes, or 1 to predict a number.
        better: "higher" or "lower" for a number. For named scores, a dict with one of these words
            for each. Its first is the fitness, unless the run names another.

    Example:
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
        raise DenserError('evaluator is a name. Call denser.register_evaluator("mine", ...) first.')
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
    way_on = f"To go on, give the run {info} as it was: Run(path, evaluator=...)."
    if info.kind == "function":
        if info.name not in EVALUATORS:
            raise DenserError(
                f"The evaluator {info.name} is not registered. The run can still be explored."
                f' To go on, call denser.register_evaluator("{info.name}", function, ...).'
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
