"""Convolutions: plain, depthwise and separable, on signals and on images.

Each is the convolution, then batch normalisation, then the merge, then the activation.
"""

import math
from dataclasses import replace
from typing import Any

from denser.layers.dense import ACT, BIAS, activate, batch_norm_cost, describe_activation
from denser.layers.keys import Flag, Properties, Width, Window
from denser.layers.kind import Cost, DoesNotFit, LayerKind, Shape
from denser.layers.spatial import (
    PADDING,
    SUFFIXES,
    describe_slide,
    describe_window,
    reach,
    slide,
    sliding,
)
from denser.wording import dimensions

PLAIN, DEPTHWISE, SEPARABLE = "conv", "conv-depthwise", "conv-separable"
SUMMARIES = {
    PLAIN: "convolution",
    DEPTHWISE: "convolution with one filter for each channel",
    SEPARABLE: "depthwise convolution, followed by a size-1 convolution that mixes the channels",
}
CAUSAL_PADDING = replace(
    PADDING,
    summary=f"{PADDING.summary}; causal pads only the start of a signal (1-D convolutions)",
    among=(*PADDING.among, "causal"),
)


def filters_of(shape: Shape, layer: Properties) -> int:
    """A depthwise convolution has as many as its input has channels."""
    return layer.get("num-filters", shape[-1])


def conv_shape(variant: str, shape: Shape, layer: Properties) -> Shape:
    if max(layer["stride"]) > 1 and max(layer["dilation"]) > 1:
        raise DoesNotFit(
            "it has both a stride and a dilation", "combine a dilation with a stride", "dilation"
        )
    if variant != PLAIN and len(set(layer["stride"])) > 1:
        raise DoesNotFit("its two strides must be equal", "have unequal strides", "stride")
    size = slide(shape, layer, "filter-shape")
    return (*size, max(filters_of(shape, layer), shape[-1] if layer["merge-input"] else 0))


def conv_cost(variant: str, shape: Shape, layer: Properties) -> Cost:
    channels, filters = shape[-1], filters_of(shape, layer)
    window, size = math.prod(layer["filter-shape"]), slide(shape, layer, "filter-shape")
    kernel = {
        PLAIN: window * channels * filters,
        DEPTHWISE: window * channels,
        SEPARABLE: window * channels + channels * filters,
    }[variant]
    norm = batch_norm_cost((*size, filters), layer) if layer["batch-normalisation"] else Cost()
    return Cost(
        parameters=kernel + filters * layer["bias"] + norm.parameters,
        flops=2 * kernel * math.prod(size) + norm.flops,
        statistics=norm.statistics,
        arrays=(2 if variant == SEPARABLE else 1) + layer["bias"] + norm.arrays,
    )


def conv_label(variant: str, layer: Properties) -> tuple[str, str]:
    title = f"{variant.removeprefix('conv-')} {describe_window(layer['filter-shape'])}"
    filters = f", {layer['num-filters']} filters" if "num-filters" in layer else ""
    dilation = f" · dilation {dimensions(layer['dilation'])}" if max(layer["dilation"]) > 1 else ""
    norm = " · batch norm" if layer["batch-normalisation"] else ""
    detail = f"{describe_slide(layer)}{dilation}{norm} · {describe_activation(layer)}"
    return title + filters, detail


def build_conv(variant: str, keras: Any, source: Any, layer: Properties) -> Any:
    padded, padding, window = source, layer["padding"], reach(layer, "filter-shape")
    if padding == "causal":
        padded, padding = keras.layers.ZeroPadding1D((window[0] - 1, 0))(source), "valid"
    x = keras_convolution(variant, keras, padded, layer | {"padding": padding})(padded)
    if layer["batch-normalisation"]:
        x = keras.layers.BatchNormalization()(x)
    if layer["merge-input"]:
        if source.shape[1:-1] != x.shape[1:-1]:
            source = sliding(keras, "MaxPooling", source)(window, layer["stride"], padding)(padded)
        channels = max(x.shape[-1], source.shape[-1])
        x = keras.layers.Add()([widen(keras, x, channels), widen(keras, source, channels)])
    return activate(keras, x, layer)


def keras_convolution(variant: str, keras: Any, x: Any, layer: Properties) -> Any:
    """The Keras layer for the tensor `x`, with He's initial weights."""
    window = (layer["filter-shape"], layer["stride"], layer["padding"])
    options = {"use_bias": layer["bias"]}
    if max(layer["dilation"]) > 1:
        options["dilation_rate"] = layer["dilation"]
    if variant == PLAIN:
        options["kernel_initializer"] = "he_normal"
        return sliding(keras, "Conv", x)(layer["num-filters"], *window, **options)
    # A depthwise filter sees one channel. Keras calls the size of such a filter its fan-out.
    gain = 2.0 if variant == DEPTHWISE else 1.0
    options["depthwise_initializer"] = keras.initializers.VarianceScaling(gain, "fan_out")
    if variant == DEPTHWISE:
        return sliding(keras, "DepthwiseConv", x)(*window, **options)
    options["pointwise_initializer"] = "he_normal"
    return sliding(keras, "SeparableConv", x)(layer["num-filters"], *window, **options)


def widen(keras: Any, x: Any, channels: int) -> Any:
    """Append channels of zeros. Told that channels come first, a stock layer pads the last axis."""
    if x.shape[-1] == channels:
        return x
    last = (0, channels - x.shape[-1])
    padding = last if len(x.shape) == 3 else ((0, 0), last)
    return sliding(keras, "ZeroPadding", x)(padding, data_format="channels_first")(x)


def convolution(variant: str, axes: int) -> LayerKind:
    filters = [Width("num-filters", "number of filters", required=True)]
    return LayerKind(
        f"{variant}{SUFFIXES[axes]}",
        f"{axes}-D {SUMMARIES[variant]}",
        (
            *(filters if variant != DEPTHWISE else []),
            Window("filter-shape", "size of each filter", required=True, axes=axes, may_span=True),
            Window("stride", "distance that the filter moves at each step", (1,) * axes, axes=axes),
            Window(
                "dilation",
                "spacing between the positions that a filter reads",
                (1,) * axes,
                axes=axes,
            ),
            CAUSAL_PADDING if axes == 1 else PADDING,
            ACT,
            BIAS,
            Flag("batch-normalisation", "apply batch normalisation before the activation", False),
            Flag("merge-input", "add the layer's input to its output", False),
        ),
        family="convolution",
        shape=lambda shape, layer: conv_shape(variant, shape, layer),
        cost=lambda shape, layer: conv_cost(variant, shape, layer),
        label=lambda layer: conv_label(variant, layer),
        build=lambda keras, x, layer: build_conv(variant, keras, x, layer),
        rank=axes + 1,
    )


CONVOLUTIONS = tuple(convolution(PLAIN, axes) for axes in SUFFIXES)
LIGHT_CONVOLUTIONS = tuple(
    convolution(variant, axes) for variant in (DEPTHWISE, SEPARABLE) for axes in SUFFIXES
)
