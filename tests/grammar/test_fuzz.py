"""Any text gives a result or diagnostics, and never another exception."""

import re
from random import Random

from samples import RICH_GRAMMAR, TALK, TEXT

from denser import DenserError, Grammar, Network, Space, survey
from denser.grammar import analyse
from denser.network import Limits

SCRAPS = [
    *"<>[]{}|:,#\n\r\t \0\x0c\u2028\ufeffé²٣😀-.",
    *["::=", "<network>", "{0,0}", "{0,3}", "0", "-1", "1e999", "nan", "9" * 30, "9" * 5000],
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
    for seed in range(1000):
        rng = Random(seed)
        text = damaged(rng.choice([TEXT, RICH_GRAMMAR.text]), rng)
        if errors := analyse(text).errors:
            assert all(error.line >= 1 and error.column >= 1 and error.fix for error in errors)
        else:
            accepted += 1
            str(survey(Space(Grammar.parse(text), (8, 8, 1), 3), samples=3, lengths="full"))
    assert 0 < accepted < 1000


def test_a_damaged_phenotype_gets_a_message_or_else_gives_a_network():
    text = TALK.read_text("utf-8") + "learning:adam lr:0.1"
    accepted = 0
    for seed in range(1000):
        try:
            network = Network(damaged(text, Random(seed)), (32, 32, 3), 10)
        except DenserError as error:
            assert re.match(r"\d+:\d+: ", str(error))
        else:
            accepted += 1
            Limits().check(network)
            assert len(network.graph) == len(network.layers) + 1
    assert 0 < accepted < 1000
