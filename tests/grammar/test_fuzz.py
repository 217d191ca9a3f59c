"""Any text gives a result or diagnostics, and never another exception."""

import re
from contextlib import suppress
from random import Random

from samples import BRANCHING, RICH_GRAMMAR, TALK, TEXT

from denser import DenserError, Grammar, Misfit, Network, Space, survey
from denser.genotype import random_genotype
from denser.genotype.checking import check_genotype
from denser.grammar import analyse
from denser.network import Limits, Phenotype

SCRAPS = [
    *"<>[]{}()*x|:,#\n\r\t \0\x0c\u2028\ufeffé²٣😀-.",
    *["::=", "<network>", "{0,0}", "{0,3}", "0", "-1", "1e999", "nan", "9" * 30, "9" * 5000],
    *[" sum ", " block ", "*{2,9}", "){2}", "{200}", " layer:identity ", "0x", "1e308x"],
    *[" layer:", " learning:adam ", " input:-1,0 ", " input:", " [layer,int,1,1,2] "],
]


def damaged(text, rng):
    pieces = re.findall(r"<[\w-]+>|[\w.-]+|.", text, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 10])):
        at = rng.randrange(len(pieces))
        new = rng.choice([[], [rng.choice(SCRAPS)], [rng.choice(pieces)]])
        pieces[at : at + rng.randint(0, 2)] = new
    return "".join(pieces)


def test_a_damaged_grammar_gets_diagnostics_or_else_gives_networks():
    accepted = 0
    for seed in range(1500):
        rng = Random(seed)
        text = damaged(rng.choice([TEXT, RICH_GRAMMAR.text, BRANCHING.text, BRANCHING.text]), rng)
        if errors := analyse(text).errors:
            assert all(error.line >= 1 and error.column >= 1 and error.fix for error in errors)
        else:
            accepted += 1
            str(survey(Space(Grammar.parse(text), (8, 8, 1), 3), samples=3, lengths="full"))
    assert 0 < accepted < 1500


def test_a_damaged_phenotype_gets_a_message_or_else_gives_a_network():
    branching = (
        Network.decode(BRANCHING, random_genotype(BRANCHING, Random(n)), (8, 8, 1), 3)
        for n in range(3)
    )
    texts = [
        TALK.read_text("utf-8") + "learning:adam lr:0.1",
        *(str(one.phenotype) for one in branching),
    ]
    accepted = 0
    for seed in range(1000):
        try:
            network = Network(damaged(texts[seed % 4], Random(seed)), (32, 32, 3), 10)
        except DenserError as error:
            assert re.match(r"\d+:\d+: ", str(error))
        else:
            accepted += 1
            Limits().check(network)
            assert len(network.graph) == len(network.layers) + 1
            assert Phenotype.parse(str(network.phenotype)) == network.phenotype
            with suppress(Misfit):
                check_genotype(BRANCHING, BRANCHING.encode(network.phenotype))
    assert 0 < accepted < 1000
