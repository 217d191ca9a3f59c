from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import BRANCHING, GRAMMAR, RICH_GRAMMAR, TALK, edited

from denser import DenserError, Grammar, Misfit, Network
from denser.genotype import MUTATIONS, random_genotype, vary
from denser.genotype.checking import check_genotype
from denser.grammar import shipped_grammars
from denser.network import parsing

AMBIGUOUS = Grammar.parse("""
<network> ::= <a>{1,2} <a>{0,2} <out>
<a> ::= <a> <a> | <b>{1,2} | layer:fc <size> | layer:fc <size> bias:True | sum (<a>){1,2}
<b> ::= layer:identity | <c>{0,1} layer:batch-norm
<c> ::= <b>
<size> ::= num-units:3 | [num-units,int,1,2,4] | out_features:3
<out> ::= layer:fc | layer:fc num-units:5 | layer:fc bias:True | layer:fc act:tanh bias:True
""")
GRAMMARS = [GRAMMAR, RICH_GRAMMAR, BRANCHING, AMBIGUOUS, *map(Grammar.load, shipped_grammars())]
CONV = "layer:conv num-filters:4 filter-shape:3 act:relu"


def text_of(grammar, genotype):
    return str(Network.decode(grammar, genotype, (16, 16, 3), 4).phenotype)


@settings(deadline=None, derandomize=True, database=None, max_examples=300)
@given(
    grammar=st.sampled_from([*GRAMMARS, BRANCHING, AMBIGUOUS]),
    seed=st.integers(0, 10**6),
    chain=st.lists(st.sampled_from([*MUTATIONS, "add-skip", "add-skip"]), max_size=6),
)
def test_every_decoded_network_encodes_to_one_with_the_same_phenotype(grammar, seed, chain):
    genotype = random_genotype(grammar, Random(seed), "full")
    for operator in chain:
        [(genotype, _)] = vary(grammar, operator, [genotype], seed) or [(genotype, None)]
    encoded = grammar.encode(text := text_of(grammar, genotype))
    check_genotype(grammar, encoded)
    assert text_of(grammar, encoded) == text


def test_a_typed_network_may_spell_and_order_its_keys_as_it_likes():
    typed = """
        layer:conv activation:relu kernel_size:3,3 out_channels:4 stride:1 bias:true  # valid
        layer:pool_max kernel-size:2
        layer:fc num-units:10
    """
    assert text_of(GRAMMAR, GRAMMAR.encode(typed)) == (
        "layer:conv num-filters:4 filter-shape:3 padding:valid act:relu"
        " layer:pool-max kernel-size:2 stride:2 padding:valid layer:fc act:softmax num-units:4"
        " learning:adam lr:0.01 batch_size:16"
    )


def test_the_talks_grammar_makes_the_talks_network():
    grammar = Grammar.load("denser")
    assert Network.decode(grammar, grammar.encode(TALK), (32, 32, 3), 10).parameters == 6_282_864


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{CONV} {CONV.replace(':4', ':64')} layer:fc", r"layer 2 \(conv\): num-filters:64 is above the maximum of 8 in line 3"),
        (f"{CONV.replace(':4', ':1')} layer:fc", "num-filters:1 is below the minimum of 2 in line 3"),
        (f"{CONV.replace('relu', 'elu')} layer:fc", "act:elu is not allowed by line 7, which offers relu or linear"),
        (f"{CONV.replace(':3', ':2,3')} layer:fc", "filter-shape:2,3 is not allowed by line 3"),
        (f"{CONV} stride:2 layer:fc", "has stride:2, but no rule sets stride there"),
        (f"{CONV} layer:batch-norm layer:fc", r"layer 2 \(batch-norm\): at that position, .*layer:conv \(line 3\)"),
        (f"{CONV} " * 5 + "layer:fc", r"has 5 units of <features>, but the grammar allows 1 to 4 \(line 1\)"),
        (CONV.removesuffix(" act:relu"), r"ends with layer 1 \(conv\), but the grammar continues with"),
        (f"{CONV} layer:fc learning:adam lr:0.5 batch_size:16", "learning:adam: lr:0.5 is above the maximum of 0.1 in line 10"),
        (f"{CONV} {CONV} input:-1 layer:fc", "No genes can give layer 2 its input:-1"),
    ],
    ids=range(10),
)  # fmt: skip
def test_a_misfit_names_the_layer_and_what_is_in_the_way(text, message):
    with pytest.raises(Misfit, match=message):
        GRAMMAR.encode(text)


def test_a_choice_of_numbers_is_told_as_a_range():
    with pytest.raises(Misfit, match=r"num-filters:64 is above the maximum of 48 in line \d+"):
        Grammar.load("small-cnn").encode(f"{CONV.replace(':4', ':64')} layer:fc")


def test_shared_copies_must_be_equal():
    grammar = Grammar.parse(edited("<convolution> |", "block (<convolution>*{2}) |"))
    grammar.encode(f"block ({CONV} {CONV}) layer:fc")
    with pytest.raises(Misfit, match=r"layer 2 .* copies of <convolution>\*\{2,2\} are equal"):
        grammar.encode(f"block ({CONV} {CONV.replace(':4', ':5')}) layer:fc")


def test_the_work_on_an_ambiguous_grammar_is_bounded(monkeypatch):
    monkeypatch.setattr(parsing, "MOST_STEPS", 20_000)
    with pytest.raises(Misfit, match="too many ways"):
        AMBIGUOUS.encode("layer:identity " * 400 + "layer:dropout rate:0.5 layer:fc")


def test_a_forgotten_output_layer_does_not_cost_the_last_hidden_one():
    with pytest.raises(Misfit, match="last layer has act:relu"):
        GRAMMAR.encode(f"{CONV} layer:fc num-units:8 act:relu")


@pytest.mark.parametrize("call", ["<convolution>{1,2}", "<convolution>*{1,2}"])
def test_too_many_copies_are_told_their_limit(call):
    grammar = Grammar.parse(edited("<convolution> |", f"block ({call}) |"))
    with pytest.raises(Misfit, match=r"<convolution> too often.* at most 2 \(line 2\)"):
        grammar.encode(f"block ({CONV} {CONV} {CONV}) layer:fc")


def test_what_is_no_text_is_taken_for_its_network_or_named():
    network = Network(f"{CONV} layer:fc", (16, 16, 3), 4)
    assert GRAMMAR.encode(network) == GRAMMAR.encode(f"{CONV} layer:fc")
    for other, message in [([CONV], "This list is not"), ("", "no layer"), ("a.keras", "Keras")]:
        with pytest.raises(DenserError, match=message):
            GRAMMAR.encode(other)
