"""Layers that decide how a network reads its input, and windows that span an axis."""

import numpy as np
import pytest
from in_process import in_keras, in_litert, in_onnx, trained_on

import denser
from denser import Data, Grammar, Network
from denser.data import Split

RNG = np.random.default_rng(0)


def outputs_of(layers, x, examples=None):
    """What the `layers` give to the output layer."""
    import keras

    model = Network(f"{layers} layer:fc", x.shape[1:], 2).build(examples=examples)
    dense = next(layer for layer in model.layers if isinstance(layer, keras.layers.Dense))
    return keras.ops.convert_to_numpy(keras.Model(model.inputs[0], dense.input)(x))


def test_an_image_is_read_as_its_rows_or_its_columns():
    x = RNG.normal(size=(1, 3, 5, 2)).astype(np.float32)
    assert outputs_of("layer:to-sequence", x)[0] == pytest.approx(x.ravel())
    columns = x.transpose(0, 2, 1, 3).ravel()
    assert outputs_of("layer:to-sequence of:columns", x)[0] == pytest.approx(columns)
    assert Network("layer:to-sequence of:columns", x.shape[1:]).layers[0].shape == (5, 6)


def test_layers_for_signals_suit_images_only_in_a_grammar_that_makes_sequences():
    rules = "<network> ::= <all>\n<all> ::= {} layer:gru units:4 layer:fc"
    assert Grammar.parse(rules.format("")).check((8, 8, 1), 2)
    assert not Grammar.parse(rules.format("layer:to-sequence")).check((8, 8, 1), 2)


@pytest.mark.parametrize(
    ("layer", "shape", "result"),
    [
        ("conv num-filters:4 filter-shape:3,all", (24, 26, 1), (22, 1, 4)),
        ("conv num-filters:4 filter-shape:all", (7, 5, 3), (1, 1, 4)),
        ("pool-avg kernel-size:all,1", (7, 5, 3), (1, 5, 3)),
        ("conv1d num-filters:4 filter-shape:all", (40, 2), (1, 4)),
        ("conv num-filters:4 filter-shape:all", (40, 2), None),
    ],
)
def test_a_window_spans_an_axis_of_any_size(layer, shape, result):
    network = Network(f"layer:{layer} layer:fc", shape, 2)
    assert network.layers[0].shape == result
    assert "<svg" in network._repr_svg_()
    if result:
        assert network.build().count_params() >= network.parameters


def test_an_extreme_row_neither_changes_the_scaling_nor_passes_the_limit():
    x = RNG.normal(50, 10, (2000, 1)).astype(np.float32)
    x[0] = 1e9
    examples = Split(x, RNG.integers(2, size=len(x)))
    scaled = outputs_of("layer:robust-scale limit:5", x, examples)
    assert scaled[0] == pytest.approx(5)
    assert scaled[1:].std() == pytest.approx(1, abs=0.1)
    late = Network("layer:batch-norm layer:robust-scale layer:fc", (3,), 2)
    assert "must be the first layer" in late.fault.reason


def test_an_embedding_gives_a_sine_and_a_cosine_for_each_frequency():
    waves = outputs_of("layer:numeric-embedding frequencies:2 highest:16", np.float32([[0.3]]))
    expected = [np.sin(0.3), np.sin(4.8) / 2, np.cos(0.3), np.cos(4.8) / 2]
    assert waves[0] == pytest.approx(expected, abs=1e-5)


def test_a_table_network_exports_with_its_scaling_and_embedding(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = RNG.lognormal(size=(300, 3)).astype(np.float32)
    text = "layer:robust-scale concat (layer:numeric-embedding) (layer:identity) layer:fc"
    run, trained = trained_on(Data.from_arrays(x, x.sum(axis=1)), text)
    for file, answer in (("m.keras", in_keras), ("m.onnx", in_onnx), ("m.tflite", in_litert)):
        denser.export(trained, file)
        assert answer(file, x[:9])[1].ravel() == pytest.approx(trained.predict(x[:9]), abs=1e-3)

    denser.export(trained, "m.py")
    program = {}
    exec((tmp_path / "m.py").read_text(), program)
    ours = trained.network.build(examples=run.data.train)
    theirs = program["build_model"](run.data.train.x, run.data.train.y)
    theirs.trainable_weights[0].assign(ours.trainable_weights[0])
    assert np.asarray(theirs(x)) == pytest.approx(np.asarray(ours(x)), abs=1e-2)
