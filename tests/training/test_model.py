import keras
import numpy as np
import pytest
from samples import DATA, RICH_GRAMMAR, TALK

from denser import Grammar, Network, Settings, Space
from denser.layers.muon import orthogonalised
from denser.search import Search, next_generation
from denser.training.model import build_model, calibrate, connect, predict, save_model
from denser.training.steps import fastest_steps, keras_steps

SIGNALS = Grammar.parse("""
<network> ::= <features>{1,3} <summary>{0,1} <output>
<features> ::= <convolution> | <pool> [kernel-size,int,1,1,3] <padding> | <recurrent> sequences:True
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


def size(weights):
    return sum(np.prod(weight.shape) for weight in weights)


def test_shapes_and_parameter_counts_are_those_of_keras_on_sampled_networks():
    networks = sampled(RICH_GRAMMAR, (11, 14, 3), 25) + sampled(SIGNALS, (13, 2), 15)
    assert sum(any(layer.inputs[1:] for layer in one.layers) for one in networks) > 10
    for network in networks + sampled(SIGNALS, (13,), 2):
        inputs, tensors = connect(keras, network)
        model = keras.Model(inputs, tensors[-1])
        assert [x.shape[1:] for x in tensors] == [layer.shape for layer in network.layers]
        assert size(model.trainable_weights) == network.parameters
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
    fastest_steps(coarse, network.phenotype.learning, 16, coarse=True).take(*four_batches())
    keras_steps(reference, network.phenotype.learning).take(*four_batches())
    ours, theirs = (model.trainable_weights[3].numpy() - start for model in (coarse, reference))
    assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)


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
    ],
)
def test_the_fused_step_trains_the_same_weights_as_the_keras_step(learning):
    network = Network(f"{EVERYTHING} learning:{learning}", DATA.shape, 3)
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
