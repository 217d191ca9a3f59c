import keras
import numpy as np
import pytest
from samples import BRANCHING, DATA, RICH_GRAMMAR, TALK

from denser import Grammar, Network, Settings, Space
from denser.layers.muon import orthogonalised
from denser.search import Search, next_generation
from denser.training.model import build_model, calibrate, connect, predict, save_model
from denser.training.own_layers import least_flops
from denser.training.speedups import Speedups
from denser.training.steps import fastest_steps, keras_steps

SIGNALS = Grammar.parse("""
<network> ::= <features>{1,3} <summary>{0,1} <output>
<features> ::= <convolution> | <pool> [kernel-size,int,1,1,3] <padding> | <recurrent> sequences:True | <modern>
<modern> ::= <light> [filter-shape,int,1,1,3] <step> <side> merge-input:True | sum (layer:attention heads:2 head-size:3) (layer:layer-norm)
<light> ::= layer:conv-depthwise1d | layer:conv-separable1d num-filters:1.5x | layer:conv1d num-filters:2
<step> ::= stride:2 | dilation:2
<side> ::= <padding> | padding:causal
<convolution> ::= layer:conv1d [num-filters,int,1,1,6] [filter-shape,int,1,1,4] [stride,int,1,1,2] <padding> merge-input:True
<pool> ::= layer:pool-avg1d | layer:pool-max1d
<padding> ::= padding:same | padding:valid
<summary> ::= layer:global-pool-avg1d | <recurrent>
<recurrent> ::= <cell> [units,int,1,2,5] bias:True | <cell> units:3 bias:False
<cell> ::= layer:gru | layer:lstm | layer:rnn
<output> ::= layer:fc
""")


def sampled(grammar, shape, count):
    """With random skip connections."""
    space = Space(grammar, shape, 4)
    settings = Settings.read({"strategy": "es", "population": count, "lengths": "full"})
    return [space.network(one.genotype) for one in next_generation(Search(space, settings))]


EVERYTHING = """
    layer:conv num-filters:4 filter-shape:3 act:tanh bias:False batch-normalisation:True
    layer:conv num-filters:2 filter-shape:2,3 stride:2 act:tanh merge-input:True
    layer:conv num-filters:8 filter-shape:4,5 stride:1,2 padding:same bias:False batch-normalisation:True
    layer:fc num-units:6 act:tanh bias:False
    layer:batch-norm
    layer:fc act:softmax
"""


BRANCHES = """
    concat (layer:conv num-filters:3 filter-shape:3 dilation:2 padding:same act:tanh) (layer:identity)
    sum (layer:layer-norm layer:attention heads:2) (layer:conv-depthwise filter-shape:3 padding:same)
    product (layer:conv-separable num-filters:1x filter-shape:2) (layer:global-pool-avg)
    layer:activation act:tanh
"""


def size(weights):
    return sum(np.prod(weight.shape) for weight in weights)


def flops_in_keras(layer):
    """Two for each weight of a kernel at each place, and attention's two products."""
    if not layer.weights:
        return 0
    if not isinstance(layer, keras.layers.MultiHeadAttention):
        given, output = (keras.tree.flatten(one)[0] for one in (layer.input, layer.output))
        return least_flops(layer, *(np.zeros((1, *one.shape[1:])) for one in (given, output)))
    places = np.prod(layer.output.shape[1:-1])
    kernels = size([weight for weight in layer.weights if weight.name == "kernel"])
    return 2 * places * kernels + 2 * 2 * places**2 * layer.num_heads * layer.key_dim


def multiplications(layer):
    """Our count, without the few FLOPs of normalisation, pooling and joins."""
    if layer.kind.endswith("norm") or not layer.cost.parameters:
        return 0
    normalised = layer.cost.statistics // 2 * np.prod(layer.shape[:-1])
    return layer.cost.flops - 2 * normalised


def test_shapes_and_parameter_counts_are_those_of_keras_on_sampled_networks():
    networks = sampled(RICH_GRAMMAR, (11, 14, 3), 25) + sampled(SIGNALS, (13, 2), 25)
    networks += sampled(BRANCHING, (7, 6, 3), 12)
    assert sum(any(layer.inputs[1:] for layer in one.layers) for one in networks) > 10
    for network in networks + sampled(SIGNALS, (13,), 2):
        inputs, tensors = connect(keras, network)
        model = keras.Model(inputs, tensors[-1])
        assert [x.shape[1:] for x in tensors] == [layer.shape for layer in network.layers]
        assert size(model.trainable_weights) == network.parameters
        assert len(model.trainable_weights) == sum(layer.cost.arrays for layer in network.layers)
        assert sum(map(flops_in_keras, model.layers)) == sum(map(multiplications, network.layers))
        assert model.count_params() - network.total_parameters == 2 * network.entry_shape[-1] + 1
        assert predict(model, np.ones((2, *network.input_shape)), 2).shape == (2, 4)


def test_keras_counts_the_same_parameters_in_the_talks_network():
    network = Network(TALK.read_text("utf-8"), (32, 32, 3))
    assert size(build_model(network).trainable_weights) == 6_282_864


def test_a_merge_adds_the_pooled_input_to_the_first_channels():
    conv = "layer:conv num-filters:2 filter-shape:2 stride:2 merge-input:True"
    model = build_model(Network(conv, (4, 4, 1)))
    for weight in model.trainable_weights:
        weight.assign(np.zeros(weight.shape))
    [output] = predict(model, np.arange(16).reshape(1, 4, 4, 1), 1)
    np.testing.assert_allclose(output[..., 0], [[5, 7], [13, 15]], rtol=1e-5)
    assert not output[..., 1].any()


@pytest.mark.parametrize(
    "kind", ["conv1d num-filters:2", "conv-depthwise1d", "conv-separable1d num-filters:2"]
)
def test_causal_padding_keeps_the_future_out(kind):
    model = build_model(Network(f"layer:{kind} filter-shape:3 dilation:2 padding:causal", (12, 2)))
    x = np.random.default_rng(0).normal(size=(2, 12, 2))
    x[1, :7] = x[0, :7]
    first, second = predict(model, x, 2)
    np.testing.assert_allclose(first[:7], second[:7], atol=1e-6)
    assert not np.allclose(first[7], second[7])


def test_joins_add_multiply_and_concatenate():
    text = "concat (sum (layer:identity) (layer:activation act:relu)) (product (layer:global-pool-max1d) (layer:identity))"
    [output] = predict(build_model(Network(text, (2, 1))), np.array([[[-1.0], [3.0]]]), 1)
    np.testing.assert_allclose(output, [[-1, -3], [6, 9]], rtol=1e-5)


def test_a_saved_model_is_stock_keras_and_takes_raw_inputs(tmp_path):
    model = build_model(Network(EVERYTHING, DATA.shape, 3), DATA.train)
    assert all(type(layer).__module__.startswith("keras.") for layer in model.layers)
    assert not any(isinstance(layer, keras.layers.Lambda) for layer in model.layers)
    (tmp_path / "model.keras").write_bytes(save_model(model))
    loaded = keras.saving.load_model(tmp_path / "model.keras", safe_mode=True)
    np.testing.assert_allclose(predict(loaded, DATA.test.x, 64), predict(model, DATA.test.x, 64))


def four_batches():
    x = DATA.train.x[:64].astype(np.float32).reshape(4, 16, *DATA.shape)
    targets = np.eye(3, dtype=np.float32)[DATA.train.y[:64]].reshape(4, 16, 3)
    return list(x), targets, [0.01, 0.02, 0.005, 0.01]


def twins(network):
    keras.utils.set_random_seed(0)
    first, second = build_model(network, DATA.train), build_model(network, DATA.train)
    second.set_weights(first.get_weights())
    return first, second


def test_steps_in_bfloat16_stay_close_to_the_keras_steps():
    wide = "layer:conv num-filters:16 filter-shape:3 act:tanh batch-normalisation:True bias:False "
    network = Network(f"{wide * 2} layer:global-pool-avg layer:fc learning:muon", DATA.shape, 3)
    coarse, reference = twins(network)
    start = reference.trainable_weights[3].numpy()
    fastest_steps(coarse, network.phenotype.learning, 16, Speedups(coarse=True)).take(
        *four_batches()
    )
    keras_steps(reference, network.phenotype.learning).take(*four_batches())
    ours, theirs = (model.trainable_weights[3].numpy() - start for model in (coarse, reference))
    assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)


def test_lars_steps_in_proportion_to_a_kernels_norm():
    network = Network("layer:fc learning:lars trust:0.5 lr_biases:0", DATA.shape, 3)
    model = build_model(network, DATA.train)
    before = model.trainable_weights[0].numpy()
    x, targets, _ = four_batches()
    fastest_steps(model, network.phenotype.learning, 16).take(x[:1], targets[:1], [0.2])
    kernel, bias = (weight.numpy() for weight in model.trainable_weights)
    assert np.linalg.norm(kernel - before) == pytest.approx(
        0.2 * 0.5 * np.linalg.norm(before), 1e-3
    )
    assert not bias.any()


def test_muon_evens_out_a_kernels_directions():
    rng = np.random.default_rng(0)
    direction = (rng.normal(size=(3, 3, 8, 4)) * [10, 3, 2, 1]).astype(np.float32)
    step = keras.ops.convert_to_numpy(orthogonalised(keras.ops, direction))
    lengths = np.linalg.svd(step.reshape(-1, 4), compute_uv=False)
    assert lengths.max() / lengths.min() < 2
    assert np.sum(step * direction) > 0


@pytest.mark.parametrize(
    "learning",
    [
        "gradient-descent momentum:0.8",
        "gradient-descent nesterov:True weight_decay:0.5",
        "adam beta1:0.8 beta2:0.9",
        "adam amsgrad:True beta2:0.5",
        "adamw weight_decay:0.5",
        "rmsprop rho:0.8",
        "muon momentum:0.7 weight_decay:0.5",
        "lars trust:0.5 weight_decay:0.1 lr_biases:0.1",
    ],
)
def test_the_fused_step_trains_the_same_weights_as_the_keras_step(learning):
    layers = (
        BRANCHES + EVERYTHING if learning.startswith(("lars", "gradient-descent m")) else EVERYTHING
    )
    network = Network(f"{layers} learning:{learning}", DATA.shape, 3)
    fused, reference = twins(network)
    fast = fastest_steps(fused, network.phenotype.learning, 16)
    slow = keras_steps(reference, network.phenotype.learning)
    np.testing.assert_allclose(fast.take(*four_batches()), slow.take(*four_batches()), atol=1e-3)
    for ours, theirs in zip(fused.trainable_weights, reference.trainable_weights, strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-4, err_msg=ours.path)


def test_the_tuned_kernels_answer_as_the_stock_layers_do():
    model = build_model(Network(EVERYTHING, DATA.shape, 3), DATA.train)
    calibrate(model, DATA.train.x, 60)
    stock = keras.ops.convert_to_numpy(model(DATA.test.x.astype("float32")))
    np.testing.assert_allclose(predict(model, DATA.test.x, 64), stock, atol=1e-5)
