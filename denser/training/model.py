"""The reference model: a network in stock Keras layers, for any backend."""

import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import name_scope

from denser.data import Split
from denser.errors import DenserError
from denser.layers import JOINS, LAYERS
from denser.network import IMAGE, Network
from denser.training.scaling import centre_and_spread
from denser.wording import dimensions

CALIBRATION_EXAMPLES = 512
LONGEST_CONFIG = 100_000_000  # bytes
# Keras's Normalization takes any spread below 1e-7 for that, and its variance overflows above 1e19.
# So two Rescaling layers change the units of such data. For all other data their scale is 1.
INPUT_UNITS, OUTPUT_UNITS = "input_units", "output_units"


def check_examples(network: Network, examples: Split | None) -> None:
    """Raise a `DenserError` if there are `examples`, and the `network` cannot take them."""
    if examples is not None and (
        not isinstance(examples, Split) or examples.x.shape[1:] != network.input_shape
    ):
        shape = dimensions(network.input_shape)
        raise DenserError(f"examples must be a split such as data.train, with inputs of {shape}.")


def build_model(network: Network, examples: Split | None = None, seed: int | None = None) -> Any:
    """The model takes raw inputs and gives raw outputs. Both are scaled as `examples` are."""
    check_examples(network, examples)
    if seed is not None:
        keras.utils.set_random_seed(seed)
    inputs, tensors = connect(keras, network)
    model = keras.Model(inputs, tensors[-1])
    if examples is not None:
        first, *others = of_type(model, keras.layers.Normalization)
        units = standardise(first, examples.x, network.entry_shape[-1], network.scales_robustly)
        switch_off_constants(model.get_layer(INPUT_UNITS), examples.x, units)
        if network.predicts_number:
            model.get_layer(OUTPUT_UNITS).scale = standardise(others[-1], examples.y, 1).item()
    return model


def connect(keras: Any, network: Network) -> tuple[Any, list[Any]]:
    """The input tensor, and the output of each of the network's layers."""
    if network.fault:
        raise DenserError(network.fault.reason)
    inputs = x = keras.Input(network.input_shape)
    if network.entry_shape != network.input_shape:
        x = keras.layers.Reshape(network.entry_shape)(x)
    x = keras.layers.Rescaling(1.0, name=INPUT_UNITS)(x)
    outputs = {IMAGE: keras.layers.Normalization()(x)}
    for layer in network.layers:
        sources = [outputs[source] for source in layer.inputs]
        if layer.is_join:
            x = JOINS[layer.kind].build(keras, sources)
        else:
            with name_scope(f"layer_{layer.index}"):  # so each weight's path names its layer
                x = LAYERS[layer.kind].build(keras, with_skips(keras, sources), layer.properties)
        outputs[layer.index] = x
        if x.shape[1:] != layer.shape:
            raise DenserError(
                f"layer:{layer.kind} gave {dimensions(x.shape[1:])}, and its shape rule says"
                f" {dimensions(layer.shape or ())}. Register it again, with the right `shape`."
            )
    tensors = [outputs[layer.index] for layer in network.layers]
    if network.predicts_number:
        x = keras.layers.Normalization(invert=True)(tensors[-1])
        tensors[-1] = keras.layers.Rescaling(1.0, name=OUTPUT_UNITS)(x)
    return inputs, tensors


def standardise(layer: Any, values: np.ndarray, channels: int, robust: bool = False) -> np.ndarray:
    """Fit a Normalization to the values, and give the unit in which it wants each channel."""
    sample = values[:: max(values.size // 2_000_000, 1)].reshape(-1, channels)
    centre, spread = centre_and_spread(sample, robust)
    spread = np.where(spread > 0, spread, 1)
    units = np.where((spread < 1e-6) | (spread > 1e15), 2 ** np.log2(spread).round(), 1)
    layer.set_weights([centre / units, (spread / units) ** 2, np.array(0)])
    layer.finalize_state()
    return units


def switch_off_constants(layer: Any, x: np.ndarray, units: np.ndarray) -> None:
    """Set a Rescaling to these `units`, and let it hold each constant input of `x` constant.

    The weights of an input that never varies stay as random as they began. With a scale of 0,
    a new value in that column or channel has no effect on the answer.
    """
    axes = tuple(range(x.ndim - 1))
    lowest, highest = x.min(axis=axes), x.max(axis=axes)
    if len(lowest) != len(units):  # The network reads a table's row as a signal.
        lowest, highest = lowest[:, np.newaxis], highest[:, np.newaxis]
    varies = lowest < highest
    layer.scale = 1.0 if varies.all() and (units == 1).all() else (varies / units).tolist()
    layer.offset = 0.0 if varies.all() else (lowest * ~varies / units).tolist()


def standardised_model(model: keras.Model) -> keras.Model:
    """A regression's model up to its standardised output, which is what training fits."""
    return keras.Model(model.inputs[0], of_type(model, keras.layers.Normalization)[-1].input)


def standardised_targets(model: keras.Model, y: np.ndarray) -> np.ndarray:
    """What the `standardised_model` should output, for the model to predict `y`."""
    layer, unit = (
        of_type(model, keras.layers.Normalization)[-1],
        model.get_layer(OUTPUT_UNITS).scale,
    )
    mean, variance = (keras.ops.convert_to_numpy(v) for v in (layer.mean, layer.variance))
    return ((y[:, np.newaxis] / unit - mean) / np.sqrt(variance)).astype(np.float32)


def with_skips(keras: Any, tensors: list[Any]) -> Any:
    """Several inputs as one: they are max-pooled to the smallest, and concatenated."""
    if len(tensors) == 1:
        return tensors[0]
    if len({len(x.shape) for x in tensors}) > 1:
        tensors = [keras.layers.Flatten()(x) for x in tensors]
    elif axes := len(tensors[0].shape) - 2:
        smallest = np.min([x.shape[1:-1] for x in tensors], axis=0)
        windows = [tuple((x.shape[1:-1] - smallest + 1).tolist()) for x in tensors]
        pool = getattr(keras.layers, f"MaxPooling{axes}D")
        tensors = [
            x if max(w) == 1 else pool(w, 1)(x) for x, w in zip(tensors, windows, strict=True)
        ]
    return keras.layers.Concatenate()(tensors)


def of_type(model: keras.Model, kind: type) -> list[Any]:
    return [layer for layer in model.layers if isinstance(layer, kind)]


@contextmanager
def setting(layers: list[Any], name: str, value: Callable[[Any], Any]) -> Iterator[None]:
    """For a while, give each layer another attribute."""
    with ExitStack() as restore:
        for layer in layers:
            restore.callback(setattr, layer, name, getattr(layer, name))
            setattr(layer, name, value(layer))
        yield


def fastest_kernels(model: keras.Model) -> AbstractContextManager:
    if keras.backend.backend() != "tensorflow":
        return nullcontext()
    from denser.training.kernels import tuned

    return tuned(model, predicts=True)


def batches(x: np.ndarray, size: int) -> Iterator[Any]:
    for start in range(0, len(x), size):
        yield keras.ops.convert_to_tensor(x[start : start + size].astype(np.float32))


def predict(
    model: keras.Model, x: np.ndarray, batch_size: int, pulse: Callable[[], None] = lambda: None
) -> np.ndarray:
    """Called eagerly: for a few large batches that is quicker than tracing a graph."""
    answers = []
    with fastest_kernels(model):
        for batch in batches(x, batch_size):
            answers.append(keras.ops.convert_to_numpy(model(batch, training=False)))
            pulse()
    return np.concatenate(answers)


def calibrate(model: keras.Model, x: np.ndarray, batch_size: int) -> None:
    """Measure the batch-norm statistics of the present weights, on training examples.

    Keras's moving averages need hundreds of steps to forget their start, so a briefly trained
    network would score at chance, and evolution would shun batch normalisation for a false reason.
    """

    def measuring(call: Any, x: Any, **options: Any) -> Any:
        return call(x, training=True)  # while dropout stays off

    if norms := of_type(model, keras.layers.BatchNormalization):
        size = min(batch_size, len(x))
        x = x[: min(len(x), CALIBRATION_EXAMPLES) // size * size]
        with fastest_kernels(model), setting(norms, "call", lambda n: partial(measuring, n.call)):
            for seen, batch in enumerate(batches(x, size)):
                momentum = seen / (seen + 1)  # a plain mean over the batches
                with setting(norms, "momentum", lambda _, momentum=momentum: momentum):  # type: ignore[misc]
                    model(batch, training=False)


def save_model(model: keras.Model) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.keras"
        model.save(path)
        return path.read_bytes()


def load_weights(model: keras.Model, saved: bytes) -> keras.Model:
    """Only numbers are read. The layers come from the phenotype, so the file runs no code."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.keras"
        path.write_bytes(saved)
        try:
            model.load_weights(path)
            load_units(model, path)
        except Exception as error:
            raise DenserError(f"A stored model is damaged: {str(error)[:200]}") from None
    return model


def load_units(model: keras.Model, path: Path) -> None:
    """Keras stores a Rescaling's scale and offset among its settings, and not as weights."""
    with zipfile.ZipFile(path) as archive, archive.open("config.json") as file:
        layers = json.loads(file.read(LONGEST_CONFIG))["config"]["layers"]
    stored = {layer["name"]: layer["config"] for layer in layers}
    for layer in model.layers:
        if layer.name in (INPUT_UNITS, OUTPUT_UNITS):
            settings = stored.get(layer.name, {})
            layer.scale = np.array(settings.get("scale", 1.0), float).tolist()
            layer.offset = np.array(settings.get("offset", 0.0), float).tolist()
