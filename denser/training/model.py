"""The reference model: a network in stock Keras layers, for any backend."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import numpy as np

from denser.layers import LAYERS
from denser.network import IMAGE, Network

CALIBRATION_EXAMPLES = 512


def build_model(network: Network, examples: np.ndarray | None = None) -> keras.Model:
    """The model takes raw inputs, and standardises each channel as measured on `examples`."""
    return build_layers(network, examples)[0]


def build_layers(network: Network, examples: np.ndarray | None) -> tuple[keras.Model, list[Any]]:
    """The model, and the output tensor of each of the network's layers."""
    keras.config.set_image_data_format("channels_last")
    channels = network.input_shape[-1]
    mean, variance = np.zeros(channels), np.ones(channels)
    if examples is not None:
        sample = examples[:: max(examples.size // 2_000_000, 1)].reshape(-1, channels)
        mean, variance = sample.mean(axis=0, dtype=float), sample.var(axis=0, dtype=float)

    image = keras.Input(network.input_shape)
    standardise = keras.layers.Normalization()
    outputs = {IMAGE: standardise(image)}
    standardise.set_weights([mean, np.where(variance > 0, variance, 1), np.array(0)])
    standardise.finalize_state()
    for layer in network.layers:
        x = join([outputs[source] for source in layer.inputs])
        outputs[layer.index] = LAYERS[layer.kind].build(keras, x, layer.properties)
    tensors = [outputs[layer.index] for layer in network.layers]
    return keras.Model(image, tensors[-1]), tensors


def join(tensors: list[Any]) -> Any:
    """Several inputs as one: images are max-pooled to the smallest, and all are concatenated."""
    if len(tensors) == 1:
        return tensors[0]
    if all(len(x.shape) == 4 for x in tensors):
        smallest = np.min([x.shape[1:3] for x in tensors], axis=0)
        windows = [(x.shape[1:3] - smallest + 1).tolist() for x in tensors]
        parts = [keras.layers.MaxPooling2D(w, 1)(x) for x, w in zip(tensors, windows, strict=True)]
    else:
        parts = [keras.layers.Flatten()(x) for x in tensors]
    return keras.layers.Concatenate()(parts)


def batches(x: np.ndarray, size: int) -> Iterator[Any]:
    for start in range(0, len(x), size):
        yield keras.ops.convert_to_tensor(x[start : start + size].astype(np.float32))


def forward_batch_size(network: Network) -> int:
    """As many examples as keep one forward pass near 100 MB."""
    return min(max(25_000_000 // network.activations, 8), 256)


def predict(model: keras.Model, x: np.ndarray, batch_size: int) -> np.ndarray:
    """Called eagerly: for a few large batches that is quicker than tracing a graph."""
    answers = [model(batch, training=False) for batch in batches(x, batch_size)]
    return np.concatenate([keras.ops.convert_to_numpy(answer) for answer in answers])


def calibrate(model: keras.Model, x: np.ndarray, batch_size: int) -> None:
    """Measure the batch-norm statistics of the present weights, on training examples.

    Keras's moving averages need hundreds of steps to forget their start, so a briefly trained
    network would score at chance, and evolution would shun batch normalisation for a false reason.
    """
    norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    if not norms:
        return
    dropouts = [layer for layer in model.layers if isinstance(layer, keras.layers.Dropout)]
    size = min(batch_size, len(x))
    x = x[: min(len(x), CALIBRATION_EXAMPLES) // size * size]
    with setting(dropouts, "rate", 0.0):
        for seen, batch in enumerate(batches(x, size)):
            with setting(norms, "momentum", seen / (seen + 1)):  # a plain mean over the batches
                model(batch, training=True)


@contextmanager
def setting(layers: list[Any], name: str, value: float) -> Iterator[None]:
    before = [getattr(layer, name) for layer in layers]
    for layer in layers:
        setattr(layer, name, value)
    try:
        yield
    finally:
        for layer, old in zip(layers, before, strict=True):
            setattr(layer, name, old)


def save_model(model: keras.Model) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.keras"
        model.save(path)
        return path.read_bytes()


def load_weights(model: keras.Model, saved: bytes) -> keras.Model:
    """Only the weights are read. The layers come from the phenotype, so the file runs no code."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.keras"
        path.write_bytes(saved)
        model.load_weights(path)
    return model
