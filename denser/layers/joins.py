"""How parallel paths become one output again: `sum (...) (...)` and its kin."""

from collections.abc import Sequence
from typing import Any, NoReturn

from denser.layers.kind import DoesNotFit, Join, Shape
from denser.wording import dimensions


def refuse(shapes: Sequence[Shape], need: str) -> NoReturn:
    found = " and ".join(dict.fromkeys(map(dimensions, shapes)))
    raise DoesNotFit(
        f"its parallel paths give {found}, and {need}", "join parallel paths of different shapes"
    )


def summed_shape(shapes: Sequence[Shape]) -> Shape:
    if len(set(shapes)) > 1:
        refuse(shapes, "it needs equal shapes")
    return shapes[0]


def multiplied_shape(shapes: Sequence[Shape]) -> Shape:
    """All paths give one shape. A vector, with a number for each channel, applies everywhere."""
    widest = max(shapes, key=len)
    if not set(shapes) <= {widest, widest[-1:]}:
        refuse(shapes, "it needs equal shapes")
    return widest


def concatenated_shape(shapes: Sequence[Shape]) -> Shape:
    if len({shape[:-1] for shape in shapes}) > 1:
        refuse(shapes, "only their channels may differ")
    return (*shapes[0][:-1], sum(shape[-1] for shape in shapes))


def combine(keras: Any, keras_class: str, tensors: list[Any]) -> Any:
    """Join the tensors with a Keras layer. A vector first gets the axes that the others have."""
    if len(tensors) == 1:
        return tensors[0]
    rank = max(len(x.shape) for x in tensors)
    aligned = [
        x if len(x.shape) == rank else keras.layers.Reshape((1,) * (rank - 2) + x.shape[-1:])(x)
        for x in tensors
    ]
    return getattr(keras.layers, keras_class)()(aligned)


SUM = Join(
    "sum",
    "adds the outputs of parallel paths, as in a residual block",
    (),
    shape=summed_shape,
    flops=1,
    build=lambda keras, tensors: combine(keras, "Add", tensors),
)
PRODUCT = Join(
    "product",
    "multiplies the outputs of parallel paths, as in a gate",
    (),
    shape=multiplied_shape,
    flops=1,
    build=lambda keras, tensors: combine(keras, "Multiply", tensors),
)
CONCAT = Join(
    "concat",
    "puts the channels of parallel paths side by side, as in Inception",
    (),
    shape=concatenated_shape,
    flops=0,
    build=lambda keras, tensors: combine(keras, "Concatenate", tensors),
)
BLOCK = Join(
    "block",
    "groups the layers of a single path, so that their relative widths refer to its input",
    (),
    shape=lambda shapes: shapes[0],
    flops=0,
    build=lambda keras, tensors: tensors[0],
)
JOINS = {join.name: join for join in (SUM, PRODUCT, CONCAT, BLOCK)}
