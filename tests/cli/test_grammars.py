from pathlib import Path

import pytest
from samples import INPUTS, TALK, edited


def test_check_surveys_a_sound_grammar(denser):
    status, out, _ = denser("check my.grammar")
    assert status == 0 and "no errors" in out and "random networks can be trained" in out
    found = denser("check my.grammar --json").json
    assert found["diagnostics"] == [] and 0.5 < found["valid_share"] <= 1


def test_check_reports_a_fault_as_file_line_column_and_exits_with_1(denser):
    file = INPUTS / "talk.grammar"
    status, out, _ = denser("check", file)
    assert status == 1 and out.startswith(f"{file}:9:45: The range [num-units")
    outcome = denser("check --json", file)
    [found] = outcome.json["diagnostics"]
    assert (outcome.status, outcome.json["valid_share"]) == (1, None)
    assert (found["severity"], found["line"], found["column"]) == ("error", 9, 45)
    assert "has no closing ]" in found["message"]


def test_check_fails_when_no_network_fits_the_data(denser):
    text = edited("<convolution> | <pooling>", "layer:pool-max kernel-size:99")
    Path("my.grammar").write_text(text, "utf-8")
    outcome = denser("check my.grammar --json")
    assert (outcome.status, outcome.json["valid_share"]) == (1, 0)
    assert "99×99 window is larger than" in outcome.err


def test_describe_prints_the_layer_table(denser):
    file = TALK
    assert "6,282,864" in denser("describe --input 32x32x3", file).out
    found = denser("describe --input 32x32x3 --json", file).json
    assert found["trainable_parameters"] == 6_282_864
    assert (found["layers"][12]["kind"], found["layers"][12]["shape"]) == ("pool-max", [1, 1, 218])


@pytest.mark.parametrize(
    ("text", "shape", "message"),
    [
        ("layer:fc\n  act:rleu", "8x8", "net.txt:2:3: act cannot be rleu"),
        ("layer:pool-max kernel-size:9", "8x8", "net.txt: The network is invalid. Layer 1"),
        ("layer:fc act:softmax", "8x8", "lacks num-units"),
        ("layer:batch-norm", "8x0", "--input cannot be 8x0"),
    ],
)
def test_describe_names_the_fault(denser, text, shape, message):
    Path("net.txt").write_text(text, "utf-8")
    status, out, err = denser("describe net.txt --input", shape)
    assert (status, out) == (1, "") and message in err
