"""All kinds by name: the shipped ones, and those that a user registers."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

from denser.errors import DenserError
from denser.layers.attention import ATTENTION
from denser.layers.augmentation import SHIPPED_AUGMENTATIONS
from denser.layers.convolution import CONVOLUTIONS, LIGHT_CONVOLUTIONS
from denser.layers.dense import ACTIVATION, BATCH_NORM, DROPOUT, FC, IDENTITY, LAYER_NORM
from denser.layers.inputs import EMBEDDING, ROBUST_SCALE, SEQUENCE
from denser.layers.keys import Choice, Flag, Key, Properties, Real, Whole, Word
from denser.layers.kind import (
    MISSING,
    OWN,
    PRETRAINED,
    Augmentation,
    Batch,
    Cost,
    DoesNotFit,
    Kind,
    LayerKind,
    Shape,
    plain,
)
from denser.layers.learning import ADAM, ADAMW, GRADIENT_DESCENT, LARS, MUON, RMSPROP
from denser.layers.nas_bench import NAS_BENCH_201
from denser.layers.neuron import NEURON
from denser.layers.pretrained import RESNET18
from denser.layers.recurrent import RECURRENT
from denser.layers.spatial import POOLINGS, RESIZE
from denser.wording import suggest

# A user's layer cannot take the name of a basic one. It can take any other, so that a layer that
# a later release ships never breaks the user's program.
BASIC = (*CONVOLUTIONS, *POOLINGS, FC, DROPOUT, BATCH_NORM, *RECURRENT, RESIZE)
SHIPPED = (
    *BASIC, *LIGHT_CONVOLUTIONS, ATTENTION, LAYER_NORM, ACTIVATION, IDENTITY, NAS_BENCH_201,
    RESNET18, SEQUENCE, ROBUST_SCALE, EMBEDDING, NEURON,
)  # fmt: skip
LAYERS = {kind.name: kind for kind in SHIPPED}
OPTIMISERS = {kind.name: kind for kind in (GRADIENT_DESCENT, ADAM, ADAMW, MUON, LARS, RMSPROP)}
AUGMENTATIONS = {kind.name: kind for kind in SHIPPED_AUGMENTATIONS}

# The keys that open a new part of a phenotype, in the order in which those parts must come, and the
# kinds that each key can name.
OPENERS: dict[str, Mapping[str, Kind]] = {
    "layer": LAYERS,
    "augment": AUGMENTATIONS,
    "learning": OPTIMISERS,
}
NOUNS = {"layer": "layer", "augment": "augmentation", "learning": "optimiser"}

WRITTEN_OTHERWISE = {
    "conv2d": "Write layer:conv, which is the convolution for images.",
    "dense": "Write layer:fc, which is short for fully connected.",
    "flatten": "Leave it out: layer:fc flattens its input.",
    "add": "Write sum (...) (...), with each parallel path in brackets.",
    "concat": "Write concat (...) (...), with each parallel path in brackets.",
}
NAME = re.compile(r"[A-Za-z][\w-]*")


def find_kind(opener: str, name: str) -> Kind | None:
    """Return the kind that a word names, where the `opener` is one of `OPENERS`."""
    return OPENERS[opener].get(plain(name))


def unknown_kind(opener: str, name: str) -> tuple[str, str]:
    """Return the problem and the fix for a word that `find_kind` does not know."""
    fix = WRITTEN_OTHERWISE.get(name) or suggest(name, OPENERS[opener])
    return f"Unknown {NOUNS[opener]} {name}.", fix


def counterpart(kind: LayerKind) -> LayerKind | None:
    """Return the same layer for the other kind of data: `conv1d` for `conv`, and the reverse."""
    name = f"{kind.name}1d" if kind.rank == 3 else kind.name.removesuffix("1d")
    other = LAYERS.get(name)
    return other if other and {kind.rank, other.rank} == {2, 3} else None


def own_layers() -> tuple[LayerKind, ...]:
    """Return the kinds of layer that the user has registered."""
    return tuple(kind for kind in list(LAYERS.values()) if kind.family == OWN)


def own_augmentations() -> tuple[Augmentation, ...]:
    """Return the augmentations that the user has registered."""
    return tuple(kind for kind in list(AUGMENTATIONS.values()) if kind.family == OWN)


def added_augmentations() -> tuple[Augmentation, ...]:
    """Return the user's augmentations and their placeholders, which are enough for predicting."""
    return tuple(kind for kind in list(AUGMENTATIONS.values()) if kind.family in (OWN, MISSING))


def own_kinds() -> tuple[Kind, ...]:
    """Return all that the user has added to the words of a grammar."""
    return *own_layers(), *own_augmentations()


def is_stem(name: str) -> bool:
    """Whether `layer:<name>` is a pretrained stem."""
    return name in LAYERS and LAYERS[name].family == PRETRAINED


def is_neuron(name: str) -> bool:
    """Whether `layer:<name>` is the neuron whose weights are genes."""
    return LAYERS.get(name) is NEURON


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
    """Add your own kind of layer, which every grammar can then use as `layer:<name>`.

    Registering a name again replaces the earlier layer. Each training checks `shape`, `parameters`
    and `flops` against the layer that was built, and stops the run if they are wrong.

    Args:
        name: The name of the layer. It cannot be the name of a basic layer, such as "conv".
        build: A function `build(keras, x, layer)` that returns the layer's output for the tensor
            `x`. It reads the value of a key as `layer["name"]`.
        keys: For each key of the layer, its type (int, float or bool) or a list of allowed words.
        shape: A function `shape(input_shape, layer)` that returns the shape of the output. Shapes
            have no batch axis. By default, the output has the same shape as the input.
        parameters: A function with the same arguments, which returns the number of trainable
            parameters. A layer that has weights needs it.
        flops: A function with the same arguments, which returns the FLOPs for one example. By
            default, each parameter counts as one multiplication and one addition at each position
            of the output, as in a convolution. A layer with frozen weights needs it, because frozen
            weights are not counted in `parameters`.
        summary: A short description, which the editor shows.
    """
    name, keys = plain(name), keys or {}
    if any(kind.name == name for kind in BASIC):
        raise DenserError(f"layer:{name} is one of the basic layers. Choose another name.")
    require_names(name, *keys)

    def cost(given: Shape, layer: Properties) -> Cost:
        count = int(parameters(given, layer))
        if flops:
            return Cost(count, int(flops(given, layer)))
        return Cost(count, 2 * count * math.prod(shape(given, layer)[:-1]))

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


def register_augmentation(
    name: str,
    apply: Callable[[Any, Any, Any, Properties], Batch],
    *,
    keys: Mapping[str, type | Sequence[str]] | None = None,
    summary: str = "an augmentation of your own",
) -> None:
    """Add your own augmentation, which every grammar can then use as `augment:<name>`.

    Registering a name again replaces the earlier augmentation.

    Args:
        name: The name of the augmentation. It cannot be the name of a shipped one.
        apply: A function `apply(x, y, rng, keys)` that returns a changed batch as `x, y`. Both are
            NumPy arrays, and must keep their shapes. `x` holds the examples in the data's own
            units, and may be changed in place. `y` has one row for each example: the probability
            of each class, or the standardised number. Take all random numbers from `rng`, a NumPy
            generator, so that a run can be repeated. Read the value of a key as `keys["name"]`.
        keys: For each key, its type (int, float or bool) or a list of allowed words.
        summary: A short description, which the editor shows.

    Examples:
        >>> def louder(x, y, rng, keys):
        ...     return x * rng.uniform(1, keys["most"], (len(x), 1, 1)), y
        >>> register_augmentation("louder", louder, keys={"most": float})
    """
    name, keys = plain(name), keys or {}
    if any(kind.name == name for kind in SHIPPED_AUGMENTATIONS):
        raise DenserError(f"augment:{name} comes with denser. Choose another name.")
    require_names(name, *keys)
    if not callable(apply):
        raise DenserError("apply must be a function, as in apply(x, y, rng, keys).")
    made = tuple(make_key(key, values) for key, values in keys.items())
    AUGMENTATIONS[name] = Augmentation(name, summary, made, apply, family=OWN)


def require_names(*words: str) -> None:
    for word in words:
        if not NAME.fullmatch(word) or word in (*OPENERS, "input"):
            raise DenserError(f"{word} cannot be a name here. Use letters, digits and hyphens.")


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
    """Register a placeholder for a stored run's own layer, so that the run can still be read."""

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


def stand_in_augmentation(name: str, keys: Iterable[str]) -> None:
    """Register a placeholder for a stored run's own augmentation, as `stand_in` does."""

    def refuse(*arguments: Any) -> NoReturn:
        raise DenserError(f"augment:{name} is not registered.")

    if name not in AUGMENTATIONS or AUGMENTATIONS[name].family == MISSING:
        words = tuple(Word(key, "") for key in keys)
        AUGMENTATIONS[name] = Augmentation(name, "not registered", words, refuse, family=MISSING)
