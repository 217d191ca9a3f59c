"""Sliding a window along a signal (one axis) or over an image (two); pooling and resizing."""

import math
from typing import Any

from denser.layers.keys import Choice, Properties, Window
from denser.layers.kind import Cost, DoesNotFit, LayerKind, Shape
from denser.wording import dimensions

PADDING = Choice(
    "padding",
    "same adds zeros around the border, and valid adds nothing",
    "valid",
    among=("same", "valid"),
)
INPUTS = ("a vector", "a signal", "an image")  # by the number of axes beside the channels
SUFFIXES = {2: "", 1: "1d"}
NOUNS = {"max": "maximum", "average": "average"}


def need_axes(shape: Shape, axes: int) -> None:
    if len(shape) != axes + 1:
        needed, found = INPUTS[axes], INPUTS[min(len(shape) - 1, 2)]
        raise DoesNotFit(
            f"it needs {needed}, but its input is {found} of {dimensions(shape)}",
            f"give {found} to a layer that needs {needed}",
        )


def stride(layer: Properties) -> tuple[int, ...]:
    """A pooling without a stride moves by its own window."""
    return layer["stride"] or layer["kernel-size"]


def reach(layer: Properties, window_key: str) -> tuple[int, ...]:
    """The extent of the layer's window. A dilation spreads it out."""
    window = layer[window_key]
    dilation = layer.get("dilation", (1,) * len(window))
    return tuple((taps - 1) * step + 1 for taps, step in zip(window, dilation, strict=True))


def slide(shape: Shape, layer: Properties, window_key: str) -> Shape:
    """The extent that is left after the layer's window has passed over `shape`."""
    need_axes(shape, len(layer[window_key]))
    sizes, window = shape[:-1], reach(layer, window_key)
    if layer["padding"] == "valid":
        sizes = tuple(size - extent + 1 for size, extent in zip(sizes, window, strict=True))
    if min(sizes) < 1:
        raise DoesNotFit(
            f"its {dimensions(window)} window is larger than its {dimensions(shape[:-1])} input",
            "have a layer whose input is smaller than its window",
            window_key,
        )
    return tuple(math.ceil(size / step) for size, step in zip(sizes, stride(layer), strict=True))


def describe_slide(layer: Properties) -> str:
    steps = stride(layer)
    step = steps[0] if len(set(steps)) == 1 else dimensions(steps)
    return f"stride {step} · padding {layer['padding']}"


def describe_window(window: Shape) -> str:
    """Write a window on an image as "3×3", and a window on a signal as "size 3"."""
    return dimensions(window) if len(window) > 1 else f"size {window[0]}"


def sliding(keras: Any, name: str, x: Any) -> Any:
    """The Keras class for this tensor's axes: Conv1D or Conv2D, and so on."""
    return getattr(keras.layers, f"{name}{len(x.shape) - 2}D")


def pool_shape(shape: Shape, layer: Properties) -> Shape:
    return (*slide(shape, layer, "kernel-size"), shape[-1])


def pooling(name: str, word: str, axes: int) -> LayerKind:
    return LayerKind(
        f"pool-{name}{SUFFIXES[axes]}",
        f"keeps the {NOUNS[word]} of each window",
        (
            Window("kernel-size", "size of the window", required=True, axes=axes, may_span=True),
            Window("stride", "distance that the window moves; by default, its size", axes=axes),
            PADDING,
        ),
        family="pooling",
        shape=pool_shape,
        cost=lambda shape, layer: Cost(
            flops=math.prod(pool_shape(shape, layer)) * math.prod(layer["kernel-size"])
        ),
        label=lambda layer: (
            f"{word} pool {describe_window(layer['kernel-size'])}",
            describe_slide(layer),
        ),
        build=lambda keras, x, layer: sliding(keras, f"{word.title()}Pooling", x)(
            layer["kernel-size"], stride(layer), layer["padding"]
        )(x),
        rank=axes + 1,
    )


def global_pooling(name: str, word: str, axes: int) -> LayerKind:
    def pooled(shape: Shape, layer: Properties) -> Shape:
        need_axes(shape, axes)
        return (shape[-1],)

    return LayerKind(
        f"global-pool-{name}{SUFFIXES[axes]}",
        f"keeps the {NOUNS[word]} of each whole channel",
        (),
        family="pooling",
        shape=pooled,
        cost=lambda shape, layer: Cost(flops=math.prod(shape)),
        label=lambda layer: (f"global {word} pool", ""),
        build=lambda keras, x, layer: sliding(keras, f"Global{word.title()}Pooling", x)()(x),
        rank=axes + 1,
    )


def resized(shape: Shape, layer: Properties) -> Shape:
    need_axes(shape, 2)
    return (*layer["size"], shape[-1])


POOLINGS = tuple(
    make(name, word, axes)
    for axes in SUFFIXES
    for make in (pooling, global_pooling)
    for name, word in (("max", "max"), ("avg", "average"))
)
RESIZE = LayerKind(
    "resize",
    "resizes the image by bilinear interpolation",
    (Window("size", "the new height and width", required=True),),
    family="pooling",
    shape=resized,
    cost=lambda shape, layer: Cost(flops=8 * math.prod(resized(shape, layer))),
    label=lambda layer: (f"resize to {dimensions(layer['size'])}", ""),
    build=lambda keras, x, layer: keras.layers.Resizing(*layer["size"])(x),
    rank=3,
)
