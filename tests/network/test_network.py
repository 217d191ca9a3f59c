import pytest
from samples import TALK

from denser import DenserError, Network
from denser.network import Limits, Phenotype, compare

CONV = "layer:conv num-filters:4 filter-shape:3"
OUTPUT = "layer:fc act:softmax"


def test_the_talks_network_has_its_known_size():
    network = Network(TALK.read_text("utf-8"), (32, 32, 3))
    assert network.parameters == 6_282_864
    assert network.layers[12].shape == (1, 1, 218)


def test_the_graph_carries_shapes_parameters_and_flops():
    graph = Network(f"{CONV} {OUTPUT} num-units:10", (8, 8, 1), outputs=3).graph
    assert list(graph.edges) == [(-1, 0), (0, 1)]
    assert dict(graph.nodes("shape")) == {-1: (8, 8, 1), 0: (6, 6, 4), 1: (3,)}
    assert dict(graph.nodes("parameters")) == {-1: 0, 0: 9 * 4 + 4, 1: 144 * 3 + 3}
    assert dict(graph.nodes("flops")) == {-1: 0, 0: 2 * 9 * 144, 1: 2 * 144 * 3}


def test_a_merge_has_no_weights_and_keeps_the_wider_tensors_channels():
    plain, merged = (Network(f"{CONV} merge-input:{m}", (8, 8, 6)) for m in (False, True))
    assert merged.parameters == plain.parameters
    assert (plain.layers[0].shape, merged.layers[0].shape) == ((6, 6, 4), (6, 6, 6))


def test_a_layer_that_does_not_fit_is_named_with_its_input_and_not_dropped():
    pool = "layer:pool-max kernel-size:5 stride:3 padding:valid"
    network = Network(f"{pool} {pool} {OUTPUT}", (8, 8, 1), 10)
    assert (network.fault.status, len(network.layers)) == ("invalid", 3)
    assert "Layer 2" in network.fault.reason and "2×2 input" in network.fault.reason


def test_an_image_layer_cannot_follow_a_dense_one():
    network = Network(f"layer:fc num-units:5 {CONV} {OUTPUT}", (8, 8, 1), 10)
    assert "needs an image" in network.fault.reason


def test_the_data_decides_the_output_layer():
    for outputs, keys in ((3, "act:softmax num-units:3"), (1, "act:linear num-units:1")):
        assert keys in str(Network("layer:fc act:relu", (4,), outputs).phenotype)
    assert "must be layer:fc" in Network("layer:batch-norm", (4,), 3).fault.reason


def test_a_network_of_billions_of_weights_is_too_large():
    conv = "layer:conv num-filters:256 filter-shape:3 stride:1 padding:same"
    network = Network(f"{conv} layer:fc num-units:2048 {OUTPUT}", (128, 128, 3), 10)
    fault = Limits().check(network)
    assert fault.status == "too-large"
    assert "8.6 billion parameters" in fault.reason and "Layer 2 (fc)" in fault.reason


@pytest.mark.parametrize("limit", [{"max_flops": 100}, {"max_gigabytes": 1e-6}])
def test_a_limit_that_is_passed_is_named(limit):
    network = Network(f"{CONV} {OUTPUT}", (8, 8, 1), 3)
    assert Limits().check(network) is None
    assert next(iter(limit)) in Limits(**limit).check(network).reason


def test_a_phenotype_takes_any_white_space_and_reads_back_what_it_writes():
    phenotype = Phenotype.parse(f"{CONV}\tinput:-1\r\n\n  {OUTPUT}\nlearning:rmsprop  lr:0.01\n")
    assert str(phenotype) == f"{CONV} input:-1 {OUTPUT} learning:rmsprop lr:0.01"
    assert Phenotype.parse(str(phenotype)) == phenotype


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: The phenotype has no layer"),
        ("act:relu", "1:1: act does not belong to any layer"),
        ("layer:fc relu", "1:10: Expected key:value"),
        ("layer:fc\nlayer:fc", "1:1: layer:fc needs the key num-units"),
        ("layer:batch-norm\n layer:cnov", "2:2: Unknown layer cnov. Did you mean conv"),
        ("layer:fc units:3", "1:10: layer:fc has no key units. Did you mean num-units"),
        ("layer:fc num-units:2**8", "1:10: num-units cannot be 2"),
        ("layer:fc bias:True bias:True", "1:20: layer:fc gets bias twice"),
        ("layer:fc input:0", "1:10: input must list earlier layers"),
        ("learning:adam layer:fc", "1:15: learning:... and its keys must come last"),
    ],
)
def test_a_faulty_phenotype_gets_a_message_with_line_and_column(text, message):
    with pytest.raises(DenserError, match=message):
        Phenotype.parse(text)


def test_a_comparison_says_what_was_changed_added_and_removed():
    before = Network(f"layer:batch-norm {CONV} {OUTPUT}", (8, 8, 1), 3)
    after = Network(f"{CONV} stride:2 layer:dropout rate:0.1 {OUTPUT}", (8, 8, 1), 3)
    rows = compare(before, after)
    assert [row.status for row in rows] == ["removed", "changed", "added", "same", "same"]
    assert rows[1].keys == ("stride default → 2",)


def test_a_changed_layer_beside_a_replica_counts_as_changed():
    norm = "layer:batch-norm"
    before = Network(f"{CONV} {norm} {OUTPUT}", (8, 8, 1), 3)
    after = Network(f"{norm} {CONV} stride:2 {norm} {OUTPUT}", (8, 8, 1), 3)
    statuses = [row.status for row in compare(before, after)]
    assert statuses == ["added", "changed", "same", "same", "same"]
