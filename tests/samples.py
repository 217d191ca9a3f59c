"""A small grammar and small data, so that no test depends on the shipped defaults."""

import json
from hashlib import sha256
from pathlib import Path

import numpy as np

from denser import Data, Grammar, Run
from denser.grammar import SHIPPED_FOLDER

INPUTS = Path(__file__).parent / "inputs"
TALK = SHIPPED_FOLDER / "talk.network"

TEXT = """\
<network> ::= <features>{1,4} <classification>{0,2} <softmax> <learning>
<features> ::= <convolution> | <pooling>
<convolution> ::= layer:conv [num-filters,int,1,2,8] [filter-shape,int,1,1,3] <padding> <act>
<pooling> ::= <pool-type> [kernel-size,int,1,2,3] stride:2 <padding>
<pool-type> ::= layer:pool-avg | layer:pool-max
<padding> ::= padding:same | padding:valid
<act> ::= act:relu | act:linear
<classification> ::= layer:fc [num-units,int,1,4,16] <act> | layer:dropout [rate,float,1,0.1,0.5]
<softmax> ::= layer:fc act:softmax
<learning> ::= learning:adam [lr,logfloat,1,0.001,0.1] batch_size:16
"""
GRAMMAR = Grammar.parse(TEXT)

# Every kind of layer, with every key that changes a shape or a count.
RICH_GRAMMAR = Grammar.parse("""
<network> ::= <features>{1,5} <global>{0,1} <classification>{0,3} <softmax> <learning>
<features> ::= <convolution> | <convolution> | <pooling> | layer:batch-norm
<convolution> ::= layer:conv [num-filters,int,1,1,6] [filter-shape,int,2,1,4] <slide> <options>
<options> ::= <bias> <norm> <merge>
<slide> ::= [stride,int,2,1,2] <padding> | <padding>
<padding> ::= padding:same | padding:valid
<bias> ::= bias:True | bias:False
<norm> ::= batch-normalisation:True | batch-normalisation:False
<merge> ::= merge-input:True | merge-input:False
<pooling> ::= <pool-type> [kernel-size,int,2,1,3] <slide>
<pool-type> ::= layer:pool-avg | layer:pool-max
<global> ::= layer:global-pool-avg | layer:global-pool-max
<classification> ::= <dense> | <dense> <classification> | layer:dropout [rate,float,1,0,0.5]
<dense> ::= layer:fc [num-units,int,1,2,9] <bias> | layer:batch-norm
<softmax> ::= layer:fc act:softmax <bias>
<learning> ::= <optimiser> [lr,logfloat,1,0.0001,0.1]
<optimiser> ::= learning:adam | learning:adamw | learning:rmsprop | learning:gradient-descent
""")

# Every part of the syntax for branches, repetition and relative widths.
BRANCHING = Grammar.parse("""
<network> ::= <stem> <cell>{1,3} <head> <learning>{0,1}
<stem> ::= layer:conv [num-filters,int,1,2,6] filter-shape:3 <finish>
<cell> ::= concat (<path>){1,3} (layer:identity) | sum (<same>{1,2}) (<same>)*{0,2} | <gated>*{1,2}
         | block (<wide> <norm>{0,1} layer:conv-separable num-filters:2x filter-shape:2 stride:2 <finish>)
<path> ::= <wide> <same>{0,2} | <gated> | layer:attention [heads,int,1,1,3] | concat (<path>){2}
<wide> ::= layer:conv [num-filters,float,1,0.5x,2x] filter-shape:1
<same> ::= layer:conv-depthwise [filter-shape,int,2,1,3] [dilation,int,1,1,2] <finish> | <norm>
<norm> ::= layer:layer-norm | layer:activation act:gelu | layer:identity
<gated> ::= product (layer:identity) (layer:global-pool-avg layer:fc num-units:0.5x layer:fc num-units:1x act:sigmoid)
<finish> ::= padding:same | padding:same batch-normalisation:true bias:FALSE
<head> ::= layer:global-pool-avg layer:fc | layer:fc num-units:3
<learning> ::= learning:lars [lr,logfloat,1,0.01,1] | learning:adam
""")

SETTINGS = {
    "strategy": "ga",
    "population": 6,
    "seed": 1,
    "epochs": 2,
    "examples": 160,
    "folds": 1,
    "tournament": 3,
    "elite": 0.1,
    "crossover_rate": 0.7,
    "mutation_rate": 0.4,
    "lengths": "short",
}


def edited(old, new):
    """The small grammar's text with one change."""
    assert old in TEXT
    return TEXT.replace(old, new)


def stripes(count=300):
    """Noisy 8×8 images of three classes, each with a bright row of its own."""
    y = np.arange(count) % 3
    x = np.random.default_rng(0).integers(0, 100, (count, 8, 8), dtype=np.uint8)
    x[np.arange(count), 1 + 2 * y] += 120
    return x, y


DATA = Data.from_arrays(*stripes())


def small_run(path, workers, grammar=GRAMMAR, **settings):
    return Run(path, grammar, DATA, workers=workers, **SETTINGS | settings)


def history(run):
    """All that two runs with the same history have in common."""
    return [
        (one.generation, one.genotype, one.origin, one.status, one.fitness, one.evaluation.repeats)
        for one in run.individuals
    ]


def digest(value):
    return sha256(json.dumps(value).encode()).hexdigest()[:8]


def frozen(one, with_wording=True):
    """One line for an individual, from its genes to the seed and the budget of each training.

    A stored run must keep its sentences too, but a new run may word them differently.
    """
    origin = one.origin
    fields = ["operator", "sentence", "units", "gene"]
    if not with_wording:
        fields.remove("sentence")
    changes = [{name: getattr(change, name) for name in fields} for change in origin.changes]
    tournaments = [(one.entrants, one.winner) for one in origin.tournaments]
    born = digest([one.genotype.to_json(), one.phenotype, tournaments, changes, origin.redraws])

    def reason(evaluation):
        return evaluation.reason if with_wording else bool(evaluation.reason)

    results = [
        (
            e.fitness,
            e.effort,
            digest([json.dumps(e.budget), e.seed, e.weights, reason(e)]),
            e.repeats,
        )
        for e in one.evaluations
    ]
    return f"{one.generation} {origin.kind} {list(one.parents)} {born} {results}"
