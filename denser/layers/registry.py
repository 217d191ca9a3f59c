"""All kinds by name: the shipped ones, and those that a user registers."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

from denser.errors import DenserError
from denser.layers.attention import ATTENTION
from denser.layers.convolution import CONVOLUTIONS, LIGHT_CONVOLUTIONS
from denser.layers.dense import ACTIVATION, BATCH_NORM, DROPOUT, FC, IDENTITY, LAYER_NORM
from denser.layers.keys import Choice, Flag, Key, Properties, Real, Whole, Word
from denser.layers.kind import MISSING, OWN, Cost, DoesNotFit, Kind, LayerKind, Shape, plain
from denser.layers.learning import ADAM, ADAMW, GRADIENT_DESCENT, LARS, MUON, RMSPROP
from denser.layers.recurrent import RECURRENT
from denser.layers.spatial import POOLINGS, RESIZE
from denser.wording import suggest

# A user's layer cannot take the name of a basic one. It can take any other, so that a layer that
# a later release ships never breaks her program.
BASIC = (*CONVOLUTIONS, *POOLINGS, FC, DROPOUT, BATCH_NORM, *RECURRENT, RESIZE)
SHIPPED = (*BASIC, *LIGHT_CONVOLUTIONS, ATTENTION, LAYER_NORM, ACTIVATION, IDENTITY)
LAYERS = {kind.name: kind for kind in SHIPPED}
OPTIMISERS = {kind.name: kind for kind in (GRADIENT_DESCENT, ADAM, ADAMW, MUON, LARS, RMSPROP)}

# The two keys that open a new part of a phenotype, and the kinds that each can name.
OPENERS: dict[str, Mapping[str, Kind]] = {"layer": LAYERS, "learning": OPTIMISERS}
NOUNS = {"layer": "layer", "learning": "optimiser"}

WRITTEN_OTHERWISE = {
    "flatten": "Leave it out: layer:fc flattens its input.",
    "add": "Write sum (...) (...), with each parallel path in brackets.",
    "concat": "Write concat (...) (...), with each parallel path in brackets.",
}
NAME = re.compile(r"[A-Za-z][\w-]*")


def find_kind(opener: str, name: str) -> Kind | None:
    return OPENERS[opener].get(plain(name))


def unknown_kind(opener: str, name: str) -> tuple[str, str]:
    """The problem and the fix, where `find_kind` finds nothing."""
    fix = WRITTEN_OTHERWISE.get(name) or suggest(name, OPENERS[opener])
    return f"Unknown {NOUNS[opener]} {name}.", fix


def own_layers() -> tuple[LayerKind, ...]:
    return tuple(kind for kind in list(LAYERS.values()) if kind.family == OWN)


def register_layer(
    name: str,
    *,
    build: Callable[[Any, Any, Properties], Any],
    keys: Mapping[str, type | Sequence[str]] | None = None,
    shape: Callable[[Shape, Properties], Sequence[int]] = lambda shape, layer: shape,
    parameters: Callable[[Shape, Properties], int] = lambda shape, layer: 0,
    flops: Callable[[Shape, Properties], int] | None = None,
    summary: str = "a layer of your own",
) -> None:
    """Make `layer:<name>` a word of all grammars. Registering a name again replaces it.

    `keys` gives each key's type (int, float or bool) or its words. `build(keras, x, layer)` gets
    their values in `layer`, and returns the output for the tensor `x`. `shape`, `parameters` and
    `flops` get the input's shape, without the batch axis. The editor shows the `summary`.

    A layer with weights needs `parameters`, the number of those that are trained. Without `flops`,
    each weight counts as one multiply-add at each position of the output, as in a convolution.
    A layer with frozen weights needs `flops`, since those weights are not among its `parameters`.
    A training checks all three against the built layer, and stops the run if they are wrong.
    """
    name, keys = plain(name), keys or {}
    if any(kind.name == name for kind in BASIC):
        raise DenserError(f"layer:{name} is one of the basic layers. Choose another name.")
    for word in (name, *keys):
        if not NAME.fullmatch(word) or word in (*OPENERS, "input"):
            raise DenserError(f"{word} cannot be a name here. Use letters, digits and hyphens.")

    def cost(given: Shape, layer: Properties) -> Cost:
        weights = int(parameters(given, layer))
        if flops:
            return Cost(weights, int(flops(given, layer)))
        return Cost(weights, 2 * weights * math.prod(shape(given, layer)[:-1]))

    LAYERS[name] = LayerKind(
        name,
        summary,
        tuple(make_key(key, values) for key, values in keys.items()),
        family=OWN,
        shape=lambda given, layer: tuple(shape(given, layer)),
        cost=cost,
        label=plain_label(name),
        build=build,
    )


def make_key(name: str, values: type | Sequence[str]) -> Key:
    kinds: dict[type, type[Key]] = {int: Whole, float: Real, bool: Flag}
    if isinstance(values, type) and values in kinds:
        bounds = {int: {"least": 0}, float: {"least": -float("inf")}}.get(values, {})
        return kinds[values](name, values.__name__, required=True, **bounds)  # type: ignore[arg-type]
    if isinstance(values, list | tuple) and values:
        return Choice(name, "a choice", required=True, among=tuple(map(str, values)))
    raise DenserError(f"The key {name} must be int, float, bool or a list of words, not {values}.")


def plain_label(name: str) -> Callable[[Properties], tuple[str, str]]:
    return lambda layer: (name, " · ".join(f"{key} {value}" for key, value in layer.items()))


def stand_in(name: str, keys: Iterable[str]) -> None:
    """For a stored run's layer that is not registered here: it can be read, and not built."""

    def refuse(*arguments: Any) -> NoReturn:
        raise DoesNotFit("it is not registered here", "use a layer that is not registered")

    words = tuple(Word(key, "") for key in keys)
    kind = LayerKind(
        name, "not registered", words, MISSING, refuse, refuse, plain_label(name), refuse
    )
    known = LAYERS.get(name)
    reads_alike = known and not (known.keys or words)  # a shipped layer of that name can show it
    if not known or not (known.family == OWN or known in BASIC or reads_alike):
        LAYERS[name] = kind
