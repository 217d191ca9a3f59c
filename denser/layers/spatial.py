"""Layers that slide a window over an image: convolution and pooling."""

import math
from typing import Any

from denser.layers.dense import ACT, BIAS, activate, batch_norm_cost
from denser.layers.keys import Choice, Flag, Properties, Whole, Window
from denser.layers.kind import Cost, DoesNotFit, LayerKind, Shape
from denser.wording import dimensions

PADDING = Choice(
    "padding", "same pads the border with zeros; valid does not", "valid", among=("same", "valid")
)


def need_image(shape: Shape) -> None:
    if len(shape) != 3:
        raise DoesNotFit(
            f"it needs an image, and its input is a vector of {dimensions(shape)}",
            "put an image layer on a vector",
        )


def stride(layer: Properties) -> tuple[int, int]:
    """A pooling without a stride moves by its own window."""
    return layer["stride"] or layer["kernel-size"]


def slide(shape: Shape, layer: Properties, window_key: str) -> Shape:
    """The height and width that are left after the layer's window has passed over `shape`."""
    need_image(shape)
    sizes, window = shape[:2], layer[window_key]
    if layer["padding"] == "valid":
        sizes = tuple(size - extent + 1 for size, extent in zip(sizes, window, strict=True))
    if min(sizes) < 1:
        raise DoesNotFit(
            f"its {dimensions(window)} window does not fit its {dimensions(shape[:2])} input",
            "shrink to nothing",
            window_key,
        )
    return tuple(math.ceil(size / step) for size, step in zip(sizes, stride(layer), strict=True))


def describe_slide(layer: Properties) -> str:
    down, across = stride(layer)
    return f"stride {down if down == across else dimensions((down, across))} · {layer['padding']}"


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
    x = keras.layers.Conv2D(
        layer["num-filters"], *window, use_bias=layer["bias"], kernel_initializer="he_normal"
    )(source)
    if layer["batch-normalisation"]:
        x = keras.layers.BatchNormalization()(x)
    if layer["merge-input"]:
        if source.shape[1:3] != x.shape[1:3]:
            source = keras.layers.MaxPooling2D(*window)(source)
        channels = max(x.shape[-1], source.shape[-1])
        x = keras.layers.Add()([widen(keras, x, channels), widen(keras, source, channels)])
    return activate(keras, x, layer)


def widen(keras: Any, x: Any, channels: int) -> Any:
    """Append channels of zeros. Stock layers pad only height and width, hence the reshaping."""
    height, width, present = x.shape[1:]
    if present == channels:
        return x
    x = keras.layers.Reshape((height * width, present, 1))(x)
    x = keras.layers.ZeroPadding2D(((0, 0), (0, channels - present)))(x)
    return keras.layers.Reshape((height, width, channels))(x)


CONV = LayerKind(
    "conv",
    "2-D convolution",
    (
        Whole("num-filters", "number of filters", required=True),
        Window("filter-shape", "size of each filter", required=True),
        Window("stride", "step between windows", (1, 1)),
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
)


# Pooling


def pool_shape(shape: Shape, layer: Properties) -> Shape:
    return (*slide(shape, layer, "kernel-size"), shape[-1])


def pooling(name: str, word: str, keras_class: str) -> LayerKind:
    return LayerKind(
        name,
        f"the {word} of each window",
        (
            Window("kernel-size", "size of the window", required=True),
            Window("stride", "step between windows; the window's size if left out"),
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
        build=lambda keras, x, layer: getattr(keras.layers, keras_class)(
            layer["kernel-size"], stride(layer), layer["padding"]
        )(x),
    )


def global_pool_shape(shape: Shape, layer: Properties) -> Shape:
    need_image(shape)
    return (shape[-1],)


def global_pooling(name: str, word: str, keras_class: str) -> LayerKind:
    return LayerKind(
        name,
        f"the {word} of each channel, over the whole image",
        (),
        family="pooling",
        shape=global_pool_shape,
        cost=lambda shape, layer: Cost(flops=math.prod(shape)),
        label=lambda layer: (f"global {word} pool", ""),
        build=lambda keras, x, layer: getattr(keras.layers, keras_class)()(x),
    )


POOLINGS = (
    pooling("pool-max", "max", "MaxPooling2D"),
    pooling("pool-avg", "average", "AveragePooling2D"),
    global_pooling("global-pool-max", "max", "GlobalMaxPooling2D"),
    global_pooling("global-pool-avg", "average", "GlobalAveragePooling2D"),
)
