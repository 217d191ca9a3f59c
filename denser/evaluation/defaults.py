"""The grammar that suits some data, or a control task."""

from denser.data import DataInfo
from denser.errors import DenserError
from denser.grammar import Grammar
from denser.grammar.parser import LARGEST_COUNT
from denser.search.budget import is_small

NEURONS = """\
# A network with one hidden layer, whose weights are evolved and not trained.
# Each unit is one neuron, so the usual operators add, copy, remove and exchange neurons.
<network> ::= <neuron>{{4,16}} <output>

# w: one weight for each input.  b: the bias.  out: one weight for each output.
<neuron> ::= layer:neuron act:tanh [w,float,{n},-5,5] [b,float,1,-5,5] [out,float,{m},-5,5]

# Each output is the sum of what the neurons send to it.
<output> ::= layer:fc
"""


def default_grammar(data: DataInfo) -> str:
    """Its name. Small data needs networks that cannot learn it by heart."""
    if data.source == "mnist1d":
        return "mnist1d"
    name = {1: "table", 2: "signal"}.get(len(data.shape), "grid")
    return "small-signal" if name == "signal" and is_small(data.sizes[1]) else name


def grammar_of_neurons(data: DataInfo) -> Grammar:
    """A grammar whose genes hold the weights for the inputs and outputs of this `data`."""
    inputs, outputs = data.shape[0], data.outputs
    if max(inputs, outputs) > LARGEST_COUNT:
        raise DenserError(
            f"{data.name} has {inputs:,} inputs and {outputs:,} outputs. Weights can be evolved"
            f" for at most {LARGEST_COUNT} of each."
        )
    return Grammar.parse(NEURONS.format(n=inputs, m=outputs), "neurons")
