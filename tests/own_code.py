"""A student's strategy, operator and evaluator, and a small landscape."""

import math
from itertools import product

import pandas as pd

from denser import Grammar, Landscape, Network, Setting, register_operator, register_strategy

GRAMMAR = Grammar.parse("""
<network> ::= <hidden>{1,4} <softmax> <learning>
<hidden> ::= layer:fc <width> <act>
<width> ::= num-units:4 | num-units:16 | num-units:64
<act> ::= act:relu | act:tanh
<softmax> ::= layer:fc act:softmax
<learning> ::= learning:adam
""")
SHAPE = {"input_shape": (8,), "outputs": 3}


def climb(search):
    """Mutate the winners of tournaments among the ten fittest."""
    if not search.history:
        return [search.random() for _ in range(search.settings.population)]
    fittest = sorted(search.history, key=lambda member: -member.score)[:10]
    parents = [search.tournament(fittest, 2) for _ in range(search.settings.brood)]
    return [search.keep(search.best, "The best stays."), *map(search.mutate, parents)]


def reverse(grammar, genotype, rng):
    """Reverse the first module."""
    units = genotype.modules[0]
    return (genotype.with_module(0, units[::-1]), "Reversed its layers.") if units[1:] else None


def register():
    register_strategy("climb", climb, settings={"brood": Setting(3, "children", least=1)})
    register_operator("reverse", reverse)


def accuracy(network, seed=0):
    """Wider is better, and relu is, more so in early layers."""
    hidden = [layer.properties for layer in network.layers[:-1]]
    merit = sum(
        math.log(p["num-units"]) * (1 + (p["act"] == "relu")) / n for n, p in enumerate(hidden, 2)
    )
    return round(1 - math.exp(-merit / 4), 6)


def table():
    layers = [f"layer:fc num-units:{n} act:{act}" for n in (4, 16, 64) for act in ("relu", "tanh")]
    chains = (chain for depth in range(1, 5) for chain in product(layers, repeat=depth))
    texts = [" ".join([*chain, "layer:fc act:softmax learning:adam"]) for chain in chains]
    scores = pd.Series([accuracy(Network(text, **SHAPE)) for text in texts])
    return pd.DataFrame(
        {"phenotype": texts, "validation_accuracy": scores, "test_accuracy": scores / 2}
    )


def landscape():
    return Landscape(GRAMMAR, table(), about="Made up.", **SHAPE)
