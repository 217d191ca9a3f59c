import re
from random import Random

import pytest
from samples import GRAMMAR, RICH_GRAMMAR, edited

from denser import Grammar, Misfit
from denser.genotype import decode, random_genotype, vary
from denser.network import translate


def phenotype(grammar, genotype):
    return " ".join(map(str, decode(grammar, genotype)))


def having(word):
    genotypes = (random_genotype(GRAMMAR, Random(seed)) for seed in range(100))
    return next(one for one in genotypes if word in phenotype(GRAMMAR, one))


@pytest.mark.parametrize("seed", range(10))
def test_reordered_and_renamed_rules_give_the_same_phenotype_and_the_same_sharing(seed):
    swapped = re.sub(r"::= (.*) \| (.*)", r"::= \2 | \1", RICH_GRAMMAR.text)
    new = Grammar.parse(swapped.replace("<slide>", "<move>"))
    genotype = random_genotype(RICH_GRAMMAR, Random(seed))
    [(genotype, _)] = vary(RICH_GRAMMAR, "replicate-unit", [genotype], seed)
    carried = translate(genotype, RICH_GRAMMAR, new)
    assert phenotype(new, carried) == phenotype(RICH_GRAMMAR, genotype)
    assert [unit.id for unit in carried.units] == [unit.id for unit in genotype.units]


def test_a_fixed_value_can_become_a_gene():
    new, genotype = Grammar.parse(edited("stride:2", "[stride,int,1,1,3]")), having("stride:2")
    assert phenotype(new, translate(genotype, GRAMMAR, new)) == phenotype(GRAMMAR, genotype)


def test_a_key_that_was_left_at_its_default_can_become_a_gene():
    new = Grammar.parse(edited("<padding> <act>", "<padding> <act> [dilation,int,1,1,3]"))
    assert "dilation:1" in phenotype(new, translate(having("layer:conv"), GRAMMAR, new))


@pytest.mark.parametrize(
    ("old", "new", "word", "reason"),
    [
        ("act:relu |", "", "act:relu", "act:relu is not allowed by line 7, which offers linear"),
        ("1,2,8]", "1,2,7]", "num-filters:8", "num-filters:8 is above the maximum of 7 in line 3"),
        ("{1,4}", "{1,1}", "", "units of <features>, but the grammar allows 1"),
        ("<classification>{0,2}", "", "", "no longer has the module <classification>"),
        (
            "act:softmax",
            "act:softmax bias:False",
            "",
            "bias:True is not allowed by line 9, which offers False",
        ),
    ],
)
def test_a_network_that_the_new_grammar_cannot_write_is_a_misfit(old, new, word, reason):
    with pytest.raises(Misfit, match=reason):
        translate(having(word), GRAMMAR, Grammar.parse(edited(old, new)))
