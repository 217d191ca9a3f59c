from samples import GRAMMAR, RICH_GRAMMAR

from denser import Grammar, Space, survey


def test_a_survey_blames_the_rule_behind_the_failures():
    found = survey(Space(GRAMMAR, (2, 2, 1), 3), samples=100)
    [blame] = found.blames
    assert 0 < found.valid_share < 1
    assert round(blame.share + found.valid_share, 6) == 1
    assert blame.cause == "have a layer whose input is smaller than its window"
    assert (blame.rule, blame.line) in {("convolution", 3), ("pooling", 4)}


def test_a_survey_counts_the_genotypes():
    grammar = Grammar.parse("""
        <network> ::= <hidden>{0,2} <softmax>
        <hidden> ::= layer:fc [num-units,int,1,1,3] | layer:batch-norm | layer:batch-norm
        <softmax> ::= layer:fc act:softmax
    """)
    assert survey(Space(grammar, (4,), 3), samples=1).size == str(1 + 4 + 4 * 4)
    assert survey(Space(RICH_GRAMMAR, (8, 8, 1), 3), samples=1).size == "unbounded"
