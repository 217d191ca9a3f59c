"""The evidence is tested on functions whose effects are known."""

import math
from itertools import count
from random import Random

import pytest

from denser import Grammar, Run, register_evaluator
from denser.evaluation import EVALUATORS
from denser.grammar.rewriting import without_alternative

GRAMMAR = Grammar.parse("""\
<network> ::= <hidden>{1,4} <output> <learning>
<hidden> ::= layer:fc [num-units,int,1,8,64] <act> <bias> layer:dropout [rate,float,1,0.0,0.5]
<act> ::= act:relu | act:tanh | act:sigmoid | act:gelu  # sigmoid is planted
<bias> ::= bias:True | bias:False
<output> ::= layer:fc
<learning> ::= <optimiser> [lr,logfloat,1,0.0001,0.1] <schedule> [batch_size,int,1,16,128]
<optimiser> ::= learning:adam | learning:adamw | learning:rmsprop
<schedule> ::= schedule:constant | schedule:cosine
""")


def luck(network, seed):
    return Random(seed).gauss(0, 1)


def planted(network, seed):
    """A sigmoid costs 3, the widest layer gains 2 on the narrowest, and the rate has a peak."""
    hidden = [one.properties for one in network.layers[:-1] if one.kind == "fc"]
    learning = network.phenotype.learning.properties
    score = sum(-3 * (one["act"] == "sigmoid") + 2 * (one["num-units"] - 36) / 56 for one in hidden)
    peak = 1 - ((math.log10(learning["lr"]) + 2.5) / 1.5) ** 2
    return score + 2 * (learning["schedule"] == "cosine") + 5 * peak + luck(network, seed)


@pytest.fixture
def searched(tmp_path):
    def searched(function, evaluations=200, better="higher", **settings):
        register_evaluator("known", function, input_shape=(5,), outputs=2, better=better)
        run = Run(tmp_path / str(next(numbers)), GRAMMAR, evaluator="known", **settings)
        run.evolve(evaluations=evaluations, progress=False)
        return run

    numbers = count()
    yield searched
    EVALUATORS.pop("known", None)


def told(table):
    return table[table.verdict.isin(["better", "worse"])]


def test_planted_effects_are_found_with_intervals_that_hold_them(searched):
    table = searched(planted, population=20).evidence().set_index("choice")
    for choice, effect, verdict in [
        ("act:sigmoid", -3, "worse"),
        ("schedule:cosine", 2, "better"),
        ("num-units at 64", 2, "better"),
    ]:
        row = table.loc[choice]
        assert row.effect_low < effect < row.effect_high and row.verdict == verdict
    assert table.verdict["lr in the middle"] == "better"
    assert not told(table).index.str.match("bias|learning|rate|batch_size").any()
    assert table.cost_low["num-units at 64"] > 1.5
    assert table.cost_low["act:sigmoid"] < 1 < table.cost_high["act:sigmoid"]


def test_idle_genes_get_no_credit_where_plain_means_would_give_it(searched):
    from scipy.stats import ttest_ind

    misled = wrong = 0
    for seed in range(8):
        run = searched(planted, 100, seed=seed)
        rows = run.table().drop_duplicates("phenotype")
        adam = rows.phenotype.str.contains("learning:adam ")
        misled += ttest_ind(rows.fitness[adam], rows.fitness[~adam]).pvalue < 0.05
        wrong += told(run.evidence()).choice.str.match("bias|learning|rate|batch_size").any()
    assert misled >= 4 and wrong <= 1


def test_a_function_without_effects_gets_no_verdict_even_if_it_drifts(searched):
    calls = count()

    def drifting(network, seed):
        return luck(network, seed) + next(calls) / 50

    runs = [searched(one, 100, seed=seed) for seed in range(5) for one in (luck, drifting)]
    assert sum(len(told(run.evidence())) > 0 for run in runs) <= 1


def test_a_short_run_is_too_few_to_tell(searched):
    run = searched(planted, 12)
    table = run.evidence()
    assert set(table.verdict) == {"too few to tell"} and table.effect.isna().all()
    assert table.tried[table.rule == "optimiser"].sum() == 12
    assert run.proposals() == []


def test_equal_scores_and_failures_are_no_trouble(searched):
    def flat(network, seed):
        if "rmsprop" in str(network.phenotype):
            return math.nan
        return 1.0

    table = searched(flat, 60, strategy="random").evidence().set_index("choice")
    assert told(table).empty
    assert table.failed["learning:rmsprop"] == table.tried["learning:rmsprop"] > 0


@pytest.mark.parametrize("sign", [1, -1])
def test_proposals_drop_narrow_and_widen_and_a_run_can_branch_from_them(searched, sign):
    run = searched(
        lambda *given: sign * planted(*given),
        better="higher" if sign > 0 else "lower",
        population=20,
    )
    found = {(one.action, one.effect.title.split()[0]): one for one in run.proposals()}
    assert found["drop", "act:sigmoid"].diff == (
        "- <act> ::= act:relu | act:tanh | act:sigmoid | act:gelu  # sigmoid is planted\n"
        "+ <act> ::= act:relu | act:tanh | act:gelu  # sigmoid is planted"
    )
    assert "[num-units,int,1,8,92]" in found["widen", "num-units"].grammar.text
    [rate, _] = found["narrow", "lr"].grammar.rules["learning"].alternatives[0][1::2]
    assert 0.0001 < rate.low < 10**-2.5 < rate.high < 0.1
    branch = run.branch(grammar=found["drop", "act:sigmoid"].grammar)
    branch.step()
    assert not any("sigmoid" in one.phenotype for one in branch.individuals)


@pytest.mark.parametrize("dropped", ["act:relu", "act:tanh", "act:elu"])
@pytest.mark.parametrize(
    "layout",
    [
        "{} | {} | {} | {}",
        "{}\n | {} # a | b\n | {}\n | {}",
        "{} |\n {} |\n {} | # a | b\n {}",
        "\n | {}\n | {} | {} |\n {}",
    ],
)
def test_dropping_an_alternative_works_in_any_layout(layout, dropped):
    options = ["act:relu", "act:tanh", "act:relu", "act:elu"]
    text = (
        "<output> ::= layer:fc <act>\n<act> ::= "
        + layout.format(*options)
        + "\n<other> ::= bias:True"
    )
    edited = Grammar.parse(without_alternative(Grammar.parse(text), "act", dropped))
    assert edited.spellings["act"] == [one for one in options if one != dropped]
    assert ("# a | b" in edited.text) == ("# a | b" in text)
