"""Training steps whose hidden layers compute with 16 bits, if the `Speedups` ask for that."""

import keras

from denser.network import Network
from denser.training.model import of_type, setting, standardised_model
from denser.training.speedups import Speedups
from denser.training.steps import Steps, fastest_steps


def training_steps(model: keras.Model, network: Network, size: int, wanted: Speedups) -> Steps:
    """Steps for batches of this `size`, with the `wanted` speedups as far as the model allows."""
    if network.predicts_number:  # learn standardised numbers, before they are scaled back
        model = standardised_model(model)
    layers, policy = hidden_layers(model) if wanted.half else [], f"mixed_{wanted.half}"
    is_tensorflow = keras.backend.backend() == "tensorflow"
    # JAX always compiles with XLA, and PyTorch never. XLA cannot compile cuDNN's LSTM and GRU.
    can_compile = is_tensorflow and all(layer.supports_jit for layer in model.layers)
    speedups = wanted._replace(half=wanted.half if layers else "", xla=wanted.xla and can_compile)
    with setting(layers, "dtype_policy", lambda _: policy):
        take, state, _ = fastest_steps(model, network.phenotype.learning, size, speedups)
    if not is_tensorflow:  # which has already traced its steps
        take = setting(layers, "dtype_policy", lambda _: policy)(take)
    return Steps(take, state, speedups)


def hidden_layers(model: keras.Model) -> list[keras.Layer]:
    """Without those that have inner layers: an LSTM's cell would not follow the change."""
    first = model.layers.index(of_type(model, keras.layers.Normalization)[0]) + 1
    layers = model.layers[first : model.layers.index(of_type(model, keras.layers.Dense)[-1])]
    return [x for x in layers if not any(isinstance(v, keras.Layer) for v in vars(x).values())]
