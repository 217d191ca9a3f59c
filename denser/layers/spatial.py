"""Layers that slide a window along a signal (one axis) or over an image (two)."""

import math
from typing import Any

from denser.layers.dense import ACT, BIAS, activate, batch_norm_cost
from denser.layers.keys import Choice, Flag, Properties, Whole, Window
from denser.layers.kind import Cost, DoesNotFit, LayerKind, Shape
from denser.wording import dimensions

PADDING = Choice(
    "padding", "same pads the border with zeros; valid does not", "valid", among=("same", "valid")
)
INPUTS = ("a vector", "a signal", "an image")  # by the number of axes beside the channels
SUFFIXES = {2: "", 1: "1d"}


def need_axes(shape: Shape, axes: int) -> None:
    if len(shape) != axes + 1:
        needed, found = INPUTS[axes], INPUTS[min(len(shape) - 1, 2)]
        raise DoesNotFit(
            f"it needs {needed}, and its input is {found} of {dimensions(shape)}",
            f"put {needed} layer on {found}",
        )


def stride(layer: Properties) -> tuple[int, ...]:
    """A pooling without a stride moves by its own window."""
    return layer["stride"] or layer["kernel-size"]


def slide(shape: Shape, layer: Properties, window_key: str) -> Shape:
    """The extent that is left after the layer's window has passed over `shape`."""
    sizes, window = shape[:-1], layer[window_key]
    need_axes(shape, len(window))
    if layer["padding"] == "valid":
        sizes = tuple(size - extent + 1 for size, extent in zip(sizes, window, strict=True))
    if min(sizes) < 1:
        raise DoesNotFit(
            f"its {dimensions(window)} window does not fit its {dimensions(shape[:-1])} input",
            "shrink to nothing",
            window_key,
        )
    return tuple(math.ceil(size / step) for size, step in zip(sizes, stride(layer), strict=True))


def describe_slide(layer: Properties) -> str:
    steps = stride(layer)
    return f"stride {steps[0] if len(set(steps)) == 1 else dimensions(steps)} · {layer['padding']}"


def sliding(keras: Any, name: str, x: Any) -> Any:
    """The Keras class for this tensor's axes: Conv1D or Conv2D, and so on."""
    return getattr(keras.layers, f"{name}{len(x.shape) - 2}D")


# Convolution: conv, then batch normalisation, then the merge, then the activation.


def conv_shape(shape: Shape, layer: Properties) -> Shape:
    size = slide(shape, layer, "filter-shape")
    channels = max(layer["num-filters"], shape[-1] if layer["merge-input"] else 0)
    return (*size, channels)


def conv_cost(shape: Shape, layer: Properties) -> Cost:
    filters = layer["num-filters"]
    size = slide(shape, layer, "filter-shape")
    kernel = math.prod(layer["filter-shape"]) * shape[-1] * filters
    norm = batch_norm_cost((*size, filters), layer) if layer["batch-normalisation"] else Cost()
    return Cost(
        parameters=kernel + filters * layer["bias"] + norm.parameters,
        flops=2 * kernel * math.prod(size) + norm.flops,
        statistics=norm.statistics,
    )


def conv_label(layer: Properties) -> tuple[str, str]:
    title = f"conv {dimensions(layer['filter-shape'])}, {layer['num-filters']} filters"
    norm = " · batch norm" if layer["batch-normalisation"] else ""
    return title, f"{describe_slide(layer)}{norm} · {layer['act']}"


def build_conv(keras: Any, source: Any, layer: Properties) -> Any:
    window = (layer["filter-shape"], layer["stride"], layer["padding"])
    x = sliding(keras, "Conv", source)(
        layer["num-filters"], *window, use_bias=layer["bias"], kernel_initializer="he_normal"
    )(source)
    if layer["batch-normalisation"]:
        x = keras.layers.BatchNormalization()(x)
    if layer["merge-input"]:
        if source.shape[1:-1] != x.shape[1:-1]:
            source = sliding(keras, "MaxPooling", source)(*window)(source)
        channels = max(x.shape[-1], source.shape[-1])
        x = keras.layers.Add()([widen(keras, x, channels), widen(keras, source, channels)])
    return activate(keras, x, layer)


def widen(keras: Any, x: Any, channels: int) -> Any:
    """Append channels of zeros. Told that channels come first, a stock layer pads the last axis."""
    if x.shape[-1] == channels:
        return x
    last = (0, channels - x.shape[-1])
    padding = last if len(x.shape) == 3 else ((0, 0), last)
    return sliding(keras, "ZeroPadding", x)(padding, data_format="channels_first")(x)


def convolution(axes: int) -> LayerKind:
    return LayerKind(
        f"conv{SUFFIXES[axes]}",
        f"{axes}-D convolution",
        (
            Whole("num-filters", "number of filters", required=True),
            Window("filter-shape", "size of each filter", required=True, axes=axes),
            Window("stride", "step between windows", (1,) * axes, axes=axes),
            PADDING,
            ACT,
            BIAS,
            Flag("batch-normalisation", "normalise before the activation", False),
            Flag("merge-input", "add the layer's input to its output", False),
        ),
        family="convolution",
        shape=conv_shape,
        cost=conv_cost,
        label=conv_label,
        build=build_conv,
        rank=axes + 1,
    )


# Pooling


def pool_shape(shape: Shape, layer: Properties) -> Shape:
    return (*slide(shape, layer, "kernel-size"), shape[-1])


def pooling(name: str, word: str, axes: int) -> LayerKind:
    return LayerKind(
        f"pool-{name}{SUFFIXES[axes]}",
        f"the {word} of each window",
        (
            Window("kernel-size", "size of the window", required=True, axes=axes),
            Window("stride", "step between windows; the window's size if left out", axes=axes),
            PADDING,
        ),
        family="pooling",
        shape=pool_shape,
        cost=lambda shape, layer: Cost(
            flops=math.prod(pool_shape(shape, layer)) * math.prod(layer["kernel-size"])
        ),
        label=lambda layer: (
            f"{word} pool {dimensions(layer['kernel-size'])}",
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
        f"the {word} of each whole channel",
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


CONVOLUTIONS = tuple(convolution(axes) for axes in SUFFIXES)
POOLINGS = tuple(
    make(name, word, axes)
    for axes in SUFFIXES
    for make in (pooling, global_pooling)
    for name, word in (("max", "max"), ("avg", "average"))
)
RESIZE = LayerKind(
    "resize",
    "stretches or shrinks the image, bilinearly",
    (Window("size", "the new height and width", required=True),),
    family="pooling",
    shape=resized,
    cost=lambda shape, layer: Cost(flops=8 * math.prod(resized(shape, layer))),
    label=lambda layer: (f"resize to {dimensions(layer['size'])}", ""),
    build=lambda keras, x, layer: keras.layers.Resizing(*layer["size"])(x),
    rank=3,
)
